// Part of kernels.cpp: edge directions, and the similarity of a shape to them.
#pragma once

#include "simd/kernels.hpp"
#include "simd/lanes.hpp"

namespace gam {
namespace {

void opponent_row(const uint8_t* __restrict bgr, int width, uint8_t* __restrict grey,
                  uint8_t* __restrict red, uint8_t* __restrict blue) {
  for (int x = 0; x < width; ++x) {
    const uint16_t b = bgr[3 * x], g = bgr[3 * x + 1], r = bgr[3 * x + 2];
    grey[x] = uint8_t(uint16_t(29 * b + 150 * g + 77 * r + 128) >> 8);
    red[x] = uint8_t(uint16_t(256 + r - g) >> 1);
    blue[x] = uint8_t(uint16_t(512 + 2 * b - r - g) >> 2);
  }
}

void halve_row(const uint8_t* __restrict above, const uint8_t* __restrict below, int width,
               uint8_t* __restrict out) {
  for (int x = 0; x < width; ++x) {
    out[x] = uint8_t((above[2 * x] + above[2 * x + 1] + below[2 * x] + below[2 * x + 1] + 2) / 4);
  }
}

void direction_row(const uint8_t* __restrict row, int width, float min_contrast,
                   int8_t* __restrict dx, int8_t* __restrict dy) {
  const uint8_t *up = row - width, *down = row + width;
  const float floor = 16 * min_contrast * min_contrast;
  for (int x = 1; x < width - 1; ++x) {
    const int16_t rising = int16_t(up[x + 1] - down[x - 1]),
                  falling = int16_t(down[x + 1] - up[x - 1]);
    const float gx = int16_t(falling + rising + 2 * (row[x + 1] - row[x - 1]));
    const float gy = int16_t(falling - rising + 2 * (down[x] - up[x]));
    const float norm = gx * gx + gy * gy;
    const float gain = (norm > floor ? kUnit + 0.5f : 0.f) / __builtin_sqrtf(norm + 1e-3f);
    dx[x] = int8_t(int32_t(gx * gain));
    dy[x] = int8_t(int32_t(gy * gain));
  }
}

template <bool kLocal>
inline bool score_lanes(const int8_t* dx, const int8_t* dy, const PlacedPoint* points, int count,
                        bool either_sign, const int16_t* needed, int16_t* out) {
  // Without AVX2 a run is two vectors of eight; the scalar variant has sixteen of one.
  constexpr int kWidth = kLanes == 1 ? 1 : 2 * kLanes, kParts = kRun / kWidth;
  using Words = int16_t __attribute__((vector_size(2 * kWidth)));
  const auto widen = [](const int8_t* from) {
#if GAM_LANES == 8
    return Words(_mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i*)from)));
#else
    using Bytes = int8_t __attribute__((vector_size(kWidth)));
    Bytes bytes;
    std::memcpy(&bytes, from, sizeof bytes);
    return __builtin_convertvector(bytes, Words);
#endif
  };
  Words sums[kParts] = {}, scores[kParts] = {};
  for (int done = 0; done < count; ++needed) {
    for (const int end = done + kCheckEvery < count ? done + kCheckEvery : count; done < end;
         ++done) {
      const PlacedPoint p = points[done];
      for (int k = 0; k < kParts; ++k) {
        const Words dot =
            widen(dx + p.offset + k * kWidth) * p.dx + widen(dy + p.offset + k * kWidth) * p.dy;
        sums[k] += ((kLocal ? (dot < 0 ? -dot : dot) : dot) + 16) >> 5;
      }
    }
    Words alive{};
    for (int k = 0; k < kParts; ++k) {
      scores[k] = either_sign ? (sums[k] < 0 ? -sums[k] : sums[k]) : sums[k];
      alive |= scores[k] >= *needed;
    }
    uint64_t bits[4] = {};
    std::memcpy(bits, &alive, sizeof alive);
    if (!(bits[0] | bits[1] | bits[2] | bits[3])) return false;
  }
  std::memcpy(out, scores, sizeof scores);
  return true;
}

bool score_run(const int8_t* dx, const int8_t* dy, const PlacedPoint* points, int count,
               Polarity polarity, const int16_t* needed, int16_t* out) {
  return polarity == Polarity::kIgnoreLocal
             ? score_lanes<true>(dx, dy, points, count, false, needed, out)
             : score_lanes<false>(dx, dy, points, count, polarity == Polarity::kIgnoreGlobal,
                                  needed, out);
}

}  // namespace
}  // namespace gam
