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

inline Direction direction_of(int32_t x, int32_t y) { return Direction((x & 255) + 256 * y); }

void direction_row(const uint8_t* __restrict row, int width, float min_contrast,
                   Direction* __restrict out) {
  const uint8_t *up = row - width, *down = row + width;
  const float floor = 16 * min_contrast * min_contrast;
  for (int x = 1; x < width - 1; ++x) {
    const int16_t rising = int16_t(up[x + 1] - down[x - 1]),
                  falling = int16_t(down[x + 1] - up[x - 1]);
    const float gx = int16_t(falling + rising + 2 * (row[x + 1] - row[x - 1]));
    const float gy = int16_t(falling - rising + 2 * (down[x] - up[x]));
    const float norm = gx * gx + gy * gy;
    const float gain = (norm > floor ? kUnit + 0.5f : 0.f) / __builtin_sqrtf(norm + 1e-3f);
    out[x] = direction_of(int32_t(gx * gain), int32_t(gy * gain));
  }
}

void place_points(const ShapePoints& __restrict points, int count, const float* linear, int width,
                  PlacedPoints& __restrict out) {
  const auto nearest = [](float value) { return int32_t(value + 16384.5f) - 16384; };
  const float a = linear[0], b = linear[1], c = linear[2], d = linear[3];
  int32_t left = 0, top = 0, right = 0, bottom = 0;
  for (int i = 0; i < count; ++i) {
    const int32_t x = nearest(a * points.x[i] + b * points.y[i]),
                  y = nearest(c * points.x[i] + d * points.y[i]);
    const float dx = d * points.normal_x[i] - c * points.normal_y[i],
                dy = a * points.normal_y[i] - b * points.normal_x[i];
    const float gain = kUnit / __builtin_sqrtf(dx * dx + dy * dy + 1e-20f);
    out.x[i] = x, out.y[i] = y, out.offset[i] = points.channel_offset[i] + y * width + x;
    out.directions[i] = 0x10001u * uint16_t(direction_of(nearest(gain * dx), nearest(gain * dy)));
    left = smaller(left, x), top = smaller(top, y), right = larger(right, x),
    bottom = larger(bottom, y);
  }
  for (int i = count; i % kCheckEvery; ++i) out.offset[i] = 0, out.directions[i] = 0;
  out.left = left, out.top = top, out.right = right, out.bottom = bottom;
}

template <bool kLocal>
inline bool score_lanes(const Direction* image, const PlacedPoints& points, int count,
                        bool either_sign, const int16_t* needed, int16_t* out) {
  constexpr int kWidth = 2 * kLanes, kParts = kRun / kWidth;
  Words sums[kParts] = {}, scores[kParts] = {};
  for (int done = 0; done < count; done += kCheckEvery, ++needed) {
#pragma GCC unroll 8
    for (int point = done; point < done + kCheckEvery; ++point) {
      for (int k = 0; k < kParts; ++k) {
        const Words dot =
            signed_byte_dots(Words(points.directions[point] + Unsigned{}),
                             load_as<Words>(image + points.offset[point] + k * kWidth));
        sums[k] += ((kLocal ? larger(dot, -dot) : dot) + 16) >> 5;
      }
    }
    Words alive{};
    for (int k = 0; k < kParts; ++k) {
      scores[k] = either_sign ? larger(sums[k], -sums[k]) : sums[k];
      alive |= scores[k] >= *needed;
    }
    if (!any(Ints(alive))) return false;
  }
  std::memcpy(out, scores, sizeof scores);
  return true;
}

bool score_run(const Direction* image, const PlacedPoints& points, int count, Polarity polarity,
               const int16_t* needed, int16_t* out) {
  return polarity == Polarity::kIgnoreLocal
             ? score_lanes<true>(image, points, count, false, needed, out)
             : score_lanes<false>(image, points, count, polarity == Polarity::kIgnoreGlobal, needed,
                                  out);
}

void cross_edges(const uint8_t* const* channels, int width, int height, int sign, int count,
                 Crossings& lines) {
  constexpr int kReach = 4, kSamples = 2 * kReach + 1;
  for (int i = 0; i < count; i += kLanes) {
    const Floats x = load(lines.x + i), y = load(lines.y + i);
    // All arithmetic is on whole vectors; only the fetching of pixels goes one by one.
    Floats fx[kSamples], fy[kSamples], profile[kSamples];
    Ints offsets[kSamples];
    for (int k = 0; k < kSamples; ++k) {
      const auto place = [&](Floats start, const float* way, int size) {
        return min(max(start + float(k - kReach) * load(way + i), Floats{}),
                   splat(float(size) - 1.001f));
      };
      const Floats u = place(x, lines.normal_x, width), v = place(y, lines.normal_y, height);
      fx[k] = u - to_floats(to_ints(u)), fy[k] = v - to_floats(to_ints(v));
      offsets[k] = to_ints(v) * width + to_ints(u);
    }
    uint16_t pairs[kSamples][kLanes][2];
    for (int lane = 0; lane < kLanes; ++lane) {
      const uint8_t *above = channels[lines.channel[i + lane]], *below = above + width;
      for (int k = 0; k < kSamples; ++k) {
        pairs[k][lane][0] = load_as<uint16_t>(above + offsets[k][lane]);
        pairs[k][lane][1] = load_as<uint16_t>(below + offsets[k][lane]);
      }
    }
    for (int k = 0; k < kSamples; ++k) {
      const auto corner = [&](int n) { return to_floats(load_as<Ints>(pairs[k]) >> 8 * n & 255); };
      const Floats top = corner(0) + fx[k] * (corner(1) - corner(0)),
                   bottom = corner(2) + fx[k] * (corner(3) - corner(2));
      profile[k] = top + fy[k] * (bottom - top);
    }
    const auto slope = [&](int k) { return profile[k + 1] - profile[k - 1]; };
    const Ints inside = (x >= 1) & (y >= 1) & (x <= float(width - 2)) & (y <= float(height - 2));
    Floats best{}, distances{}, contrasts{};
    for (int k = 2; k < kSamples - 2; ++k) {
      const Floats side = sign ? splat(float(sign)) : slope(k) < 0 ? splat(-1) : splat(1);
      const Floats before = side * slope(k - 1), here = side * slope(k),
                   after = side * slope(k + 1);
      const Floats distance =
          float(k - kReach) + (after - before) / (4 * here - 2 * (before + after));
      const Floats clarity = here / (1 + 0.3f * distance * distance);
      const Ints wins = inside & (here >= load(lines.min_contrast + i)) & (here > before) &
                        (here >= after) & (clarity > best);
      best = wins ? clarity : best;
      distances = wins ? distance : distances;
      contrasts = wins ? slope(k) : contrasts;
    }
    store(lines.distance + i, distances);
    store(lines.contrast + i, contrasts);
  }
}

}  // namespace
}  // namespace gam
