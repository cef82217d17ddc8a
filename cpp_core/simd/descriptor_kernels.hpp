// Part of kernels.cpp: building and comparing descriptors.
#pragma once

#include "simd/patch_kernels.hpp"

namespace gam {
namespace {

/// atan2 in turns, from 0 to 1, good to a quarter of a degree.
inline Floats turns_of(Floats x, Floats y) {
  const Floats ax = abs(x), ay = abs(y), r = min(ax, ay) / (max(ax, ay) + 1e-9f);
  Floats turns = r * (0.125f + 0.04345f * (1 - r));
  turns = ay > ax ? 0.25f - turns : turns;
  turns = x < 0 ? 0.5f - turns : turns;
  return y < 0 ? 1 - turns : turns;
}

void polar_gradients(const Patch& patch, const Patch& window, Patch& magnitude, Patch& turns) {
  over_patch(1, [&](int i, Floats, Floats) {
    const Floats x = gradient_x(patch, i), y = gradient_y(patch, i);
    store(magnitude.at + i, sqrt(x * x + y * y) * load(window.at + i));
    store(turns.at + i, turns_of(x, y));
  });
}

void histogram(const Patch& patch, const float* pooling, float* out) {
  Patch magnitude, bin;
  over_patch(1, [&](int i, Floats, Floats) {
    const Floats x = gradient_x(patch, i), y = gradient_y(patch, i);
    // The fourth root keeps one strong edge from drowning the rest.
    store(magnitude.at + i, sqrt(sqrt(x * x + y * y)));
    store(bin.at + i, 8 * turns_of(x, y));
  });
  for (int direction = 0; direction < 8; ++direction) {
    alignas(32) float bands[4][kPatchSide];
    for (int column = 0; column < kPatchSide; column += kLanes) {
      Floats band[4] = {};
      for (int row = 1; row < kPatchSide - 1; ++row) {
        const int i = row * kPatchSide + column;
        const Floats away = abs(load(bin.at + i) - float(direction));
        const Floats share = max(1 - min(away, 8 - away), Floats{}) * load(magnitude.at + i);
        for (int b = 0; b < 4; ++b) band[b] += share * pooling[b * kPatchSide + row];
      }
      for (int b = 0; b < 4; ++b) store(bands[b] + column, band[b]);
    }
    for (int place = 0; place < 16; ++place) {
      Floats pooled{};
      for (int column = 0; column < kPatchSide; column += kLanes) {
        pooled += load(bands[place / 4] + column) * load(pooling + place % 4 * kPatchSide + column);
      }
      out[direction * 16 + place] = sum(pooled);
    }
  }
  Floats total{};
  for (int i = 0; i < kHistogramSize; i += kLanes) total += load(out + i);
  const float share = 1 / (sum(total) + 1e-9f);
  for (int i = 0; i < kHistogramSize; i += kLanes) store(out + i, sqrt(load(out + i) * share));
}

void compress(const float* histogram, const float* basis, float* out) {
  Floats sums[kDescriptorSize / kLanes] = {};
  for (int i = 0; i < kHistogramSize; ++i) {
    for (int k = 0; k < kDescriptorSize / kLanes; ++k) {
      sums[k] += histogram[i] * load(basis + i * kDescriptorSize + k * kLanes);
    }
  }
  for (int k = 0; k < kDescriptorSize / kLanes; ++k) store(out + k * kLanes, sums[k]);
}

void distances(const uint8_t* query, const uint8_t* others, int count, int32_t* out) {
  int i = 0;
#if GAM_LANES == 8
  static_assert(kDescriptorSize == 64);
  const auto bytes = [](const uint8_t* from) { return _mm256_loadu_si256((const __m256i*)from); };
  const auto squares = [](__m256i a, __m256i b) {
    const __m256i d = _mm256_abs_epi8(_mm256_sub_epi8(a, b));
    return _mm256_madd_epi16(_mm256_maddubs_epi16(d, d), _mm256_set1_epi16(1));
  };
  const __m256i low = bytes(query), high = bytes(query + 32);
  const auto partial = [&](int k) {
    const uint8_t* other = others + k * kDescriptorSize;
    return _mm256_add_epi32(squares(low, bytes(other)), squares(high, bytes(other + 32)));
  };
  for (; i + 4 <= count; i += 4) {
    const __m256i four = _mm256_hadd_epi32(_mm256_hadd_epi32(partial(i), partial(i + 1)),
                                           _mm256_hadd_epi32(partial(i + 2), partial(i + 3)));
    _mm_storeu_si128((__m128i*)(out + i), _mm_add_epi32(_mm256_castsi256_si128(four),
                                                        _mm256_extracti128_si256(four, 1)));
  }
#endif
  for (; i < count; ++i) {
    int32_t total = 0;
    for (int k = 0; k < kDescriptorSize; ++k) {
      const int16_t d = int16_t(query[k] - others[i * kDescriptorSize + k]);
      total += d * d;
    }
    out[i] = total;
  }
}

}  // namespace
}  // namespace gam
