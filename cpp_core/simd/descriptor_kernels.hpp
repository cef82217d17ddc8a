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

void distance_keys(const uint8_t* query, int32_t bias, const DescriptorBlock* blocks, int count,
                   uint32_t first, uint32_t* keys) {
  const Unsigned lanes = Unsigned(to_ints(lane_numbers()));
  for (int i = 0; i < count * kDescriptorsPerBlock; i += kLanes) {
    const DescriptorBlock& block = blocks[i / kDescriptorsPerBlock];
    const int lane = i % kDescriptorsPerBlock;
    const auto dots = [&](int k) {
      return byte_dots(Words(load_as<int32_t>(query + 4 * k) + Ints{}),
                       load_as<Words>(block.entries[k][lane]));
    };
    Ints dot{};
    // Two such sums still fit into a word.
#pragma GCC unroll 8
    for (int k = 0; k < kDescriptorSize / 4; k += 2) dot += pair_sums(dots(k) + dots(k + 1));
    const Ints distance =
        smaller(bias + load_as<Ints>(block.bias + lane) - 2 * dot, kFarthest + Ints{});
    const Unsigned key = Unsigned(distance) << kPositionBits | (first + uint32_t(i) + lanes);
    std::memcpy(keys + i, &key, sizeof key);
  }
}

void least_keys(const uint32_t* keys, int count, int wanted, uint32_t* out) {
  // A pass for each has no branch to mispredict. Those that are taken wrap around to the top.
  for (uint32_t from = 0; wanted-- > 0; from = *out++ + 1) {
    Unsigned least = ~Unsigned{};
#pragma GCC unroll 4
    for (int i = 0; i < count * kDescriptorsPerBlock; i += kLanes)
      least = smaller(least, load_as<Unsigned>(keys + i) - from);
    *out = least_of(least) + from;
  }
}

}  // namespace
}  // namespace gam
