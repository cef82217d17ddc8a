// The loops of searching and fitting outlines.
#pragma once

#include "simd/kernels.hpp"
#include "simd/lanes.hpp"

namespace gam {
namespace {

using Halves = uint16_t __attribute__((vector_size(4 * kLanes)));

template <typename T>
inline T larger(T a, T b) {
  return a > b ? a : b;
}

/// The maximum over 3 x 3 pixels, at every second one.
inline void pool(const uint8_t* __restrict sharp, uint8_t* __restrict out) {
  for (int y = 0; y < kBlock / 2; ++y) {
    const uint8_t* in = sharp + (2 * y + kBlockRim) * kBlockWidth + kBlockRim;
    uint8_t tall[kBlock], before[kBlock];
    for (int x = 0; x < kBlock; ++x) {
      tall[x] = larger(larger(in[x - kBlockWidth], in[x]), in[x + kBlockWidth]);
      before[x] = larger(larger(in[x - kBlockWidth - 1], in[x - 1]), in[x + kBlockWidth - 1]);
    }
    for (int x = 0; x < kBlock / 2; ++x)
      out[y * kBlock / 2 + x] = larger(larger(tall[2 * x], tall[2 * x + 1]), before[2 * x]);
  }
}

void respond(const Block& block, const Across& across, int16_t least_colour, uint8_t* along,
             uint8_t* against) {
  constexpr int kArea = kBlockWidth * kBlockWidth, kBegin = (kBlockRim - 1) * kBlockWidth;
  const int16_t cosine = across.cosine, sine = across.sine;
  const int16_t *behind = block.colour - across.side, *ahead = block.colour + across.side;
  uint8_t forward[kArea], backward[kArea];
  for (int i = kBegin; i < kArea - kBegin; ++i) {
    // It falls to nothing where the directions differ by about 30 degrees.
    const int16_t edge = larger<int16_t>(
        int16_t(block.cosine[i] * cosine + block.sine[i] * sine - block.strength[i] * 51) >> 6, 0);
    const auto response = [&](int16_t inside, int16_t outside) {
      const int16_t fitting = int16_t(larger(inside, least_colour) *
                                      int16_t(127 - (outside >> 1) + (least_colour >> 2))) >>
                              7;
      const int16_t coloured_edge = int16_t(edge * fitting) >> 7;
      const int16_t value =
          larger<int16_t>(int16_t(coloured_edge * 50 + (inside - outside) * 13 + 400) >> 10, 0);
      return uint8_t(value < kMaxResponse ? value : kMaxResponse);
    };
    forward[i] = response(behind[i], ahead[i]);
    backward[i] = response(ahead[i], behind[i]);
  }
  pool(forward, along);
  pool(backward, against);
}

void best_templates(const uint8_t* responses, const int32_t* offsets, int count, uint8_t* sums,
                    uint8_t* members) {
  using Bytes = uint8_t __attribute__((vector_size(4 * kLanes)));
  for (int lane = 0; lane < kTile; lane += sizeof(Bytes)) {
    Bytes best{}, which{};
    for (int member = 0; member < count; ++member) {
      Bytes sum{};
#pragma GCC unroll 32
      for (int i = 0; i < kTemplatePoints; ++i) {
        Bytes values;
        std::memcpy(&values, responses + lane + offsets[member * kTemplatePoints + i],
                    sizeof values);
        sum += values;
      }
      which = sum > best ? uint8_t(member) + Bytes{} : which;
      best = sum > best ? sum : best;
    }
    std::memcpy(sums + lane, &best, sizeof best);
    std::memcpy(members + lane, &which, sizeof which);
  }
}

struct Tones {
  Floats brightness, red, blue, colour;
};

/// The pixel at each index and its right neighbour.
inline void gather_tones(const uint32_t* pixels, const int32_t* index, Ints& left, Ints& right) {
#if GAM_LANES == 8
  const auto pair = [&](int lane) {
    double bits;
    std::memcpy(&bits, pixels + index[lane], sizeof bits);
    return _mm256_set1_pd(bits);
  };
  const auto four = [&](int first) {
    return __m256(_mm256_blend_pd(_mm256_blend_pd(pair(first), pair(first + 1), 2),
                                  _mm256_blend_pd(pair(first + 4), pair(first + 5), 8), 12));
  };
  const __m256 low = four(0), high = four(2);
  left = Ints(_mm256_shuffle_ps(low, high, 0x88));
  right = Ints(_mm256_shuffle_ps(low, high, 0xdd));
#else
  for (int i = 0; i < kLanes; ++i)
    left[i] = int32_t(pixels[index[i]]), right[i] = int32_t(pixels[index[i] + 1]);
#endif
}

inline Tones tones_at(const TonePlane& plane, Floats x, Floats y) {
  const auto fixed = [&](Floats value, int size) {
    return to_ints(min(max((value + 0.5f) * (256 * plane.shrink) - 128, splat(0)),
                       splat(float(256 * size - 257))));
  };
  const Ints column = fixed(x, plane.width), row = fixed(y, plane.height);
  const Ints indices = (row >> 8) * plane.width + (column >> 8);
  int32_t index[kLanes];
  std::memcpy(index, &indices, sizeof index);
  Ints corners[4] = {};
  gather_tones(plane.pixels, index, corners[0], corners[1]);
  gather_tones(plane.pixels + plane.width, index, corners[2], corners[3]);
  // Two channels of 16 bits in each lane.
  const Halves fx = Halves((column & 255) | (column & 255) << 16),
               fy = Halves((row & 255) | (row & 255) << 16);
  const auto blend = [&](int shift) {
    const auto part = [&](int corner) { return Halves(corners[corner]) >> shift & 255; };
    const Halves above = (part(0) * (256 - fx) + part(1) * fx + 128) >> 8;
    const Halves below = (part(2) * (256 - fx) + part(3) * fx + 128) >> 8;
    return Ints(above * (256 - fy) + below * fy);
  };
  const Ints even = blend(0), odd = blend(8);
  const auto low = [](Ints both) { return to_floats(both & 0xffff) * (1.f / 256); };
  return {low(even), low(odd), low(even >> 16), low(odd >> 16) * (1.f / 255)};
}

void sample_tones(const TonePlane& plane, const float* x, const float* y, int count, float* out) {
  for (int i = 0; i < count; i += kLanes) {
    const Tones tones = tones_at(plane, load(x + i), load(y + i));
    store(out + i, tones.brightness);
    store(out + kMaxPoints + i, tones.red);
    store(out + 2 * kMaxPoints + i, tones.blue);
    store(out + 3 * kMaxPoints + i, tones.colour);
  }
}

/// Within a few percent, from -20 to 20.
inline Floats rough_exp(Floats value) { return Floats(to_ints(value * 12102203.f + 1064866805.f)); }

void locate_edges(const TonePlane& plane, const Lines& lines, float colour_weight,
                  float edge_weight, float* offsets, float* precisions) {
  // An edge is sought so many steps to either side, and has three samples on each of its sides.
  constexpr int kReach = 4, kSamples = 2 * kReach + 6;
  for (int i = 0; i < lines.count; i += kLanes) {
    const Floats x = load(lines.x + i), y = load(lines.y + i), dx = load(lines.dx + i),
                 dy = load(lines.dy + i);
    Tones line[kSamples];
    for (int k = 0; k < kSamples; ++k) {
      const float steps = float(k) - (kSamples - 1) / 2.f;
      line[k] = tones_at(plane, x + steps * dx, y + steps * dy);
    }
    const Floats thickness = load(lines.thickness + i);
    const Floats second = thickness > 2 ? splat(0.33f) : splat(0),
                 third = thickness > 3 ? splat(0.22f) : splat(0);
    Floats total{}, first_moment{}, second_moment{};
    for (int k = -kReach; k <= kReach; ++k) {
      const Tones* outer = line + k + kReach + 3;
      const Floats inside = (1 - second - third) * outer[-1].colour + second * outer[-2].colour +
                            third * outer[-3].colour;
      const Floats outside =
          0.45f * outer[0].colour + 0.33f * outer[1].colour + 0.22f * outer[2].colour;
      const auto change = [&](Floats Tones::* channel) {
        const Floats step = 0.7f * (outer[0].*channel - outer[-1].*channel) +
                            0.15f * (outer[1].*channel - outer[-2].*channel);
        return step * step;
      };
      const Floats energy = change(&Tones::brightness) +
                            kHueGain * kHueGain * (change(&Tones::red) + change(&Tones::blue));
      const Floats edge = energy / (energy + kHalfEdge * kHalfEdge);
      const Floats fitting = colour_weight > 0 ? 0.4f + 0.6f * inside : splat(1);
      const Floats odds = rough_exp(colour_weight * (inside - outside) +
                                    edge_weight * edge * fitting - 0.06f * float(k * k));
      total += odds;
      first_moment += float(k) * odds;
      second_moment += float(k * k) * odds;
    }
    const Floats mean = first_moment / total, variance = second_moment / total - mean * mean;
    // The edge may be hidden or faint, and one far away is likely another's.
    const Floats found = total / (total + 25);
    store(offsets + i, mean);
    store(precisions + i, found / (variance + 0.5f + 0.15f * mean * mean));
  }
}

}  // namespace
}  // namespace gam
