// The loops of searching and fitting outlines.
#pragma once

#include "simd/kernels.hpp"
#include "simd/lanes.hpp"

namespace gam {
namespace {

/// Writes the maximum over 3 x 3 pixels at every second one, as `respond` describes.
inline void pool(const int16_t* sharp, int16_t bias, uint8_t* out, int pitch) {
  static_assert(kTileRows == sizeof(uint32_t) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  for (int x = 0; x < kBlock / 2; x += kLanes) {
    Unsigned words{};
    uint32_t own = 0;
    for (int y = kBlock / 2 - 1; y > -kTileRows; --y) {
      words <<= 8, own <<= 8;
      if (y >= 0) {
        const auto tall = [&](int column) {
          const int16_t* in = sharp + (2 * y + kBlockRim) * kBlockWidth + kBlockRim + column;
          return larger(larger(load_as<Words>(in - kBlockWidth), load_as<Words>(in)),
                        load_as<Words>(in + kBlockWidth));
        };
        // Only the first word of each lane counts.
        const Words here = tall(2 * x),
                    most = larger(larger(tall(2 * x - 1), here), Words(Unsigned(here) >> 16));
        words |=
            Unsigned(smaller(larger((most + bias) >> 10, Words{}), kMaxResponse + Words{})) & 255;
        own |= 255;
      }
      // The other bytes of a word at the block's top or bottom are those of another block.
      uint8_t* to = out + y * pitch + kTileRows * x;
      const Unsigned merged = ~own ? (load_as<Unsigned>(to) & ~own) | words : words;
      std::memcpy(to, &merged, sizeof merged);
    }
  }
}

void respond(const Block& block, const Across& across, const ResponseWeights& weights,
             uint8_t* along, uint8_t* against, int pitch) {
  constexpr int kArea = kBlockWidth * kBlockWidth, kBegin = (kBlockRim - 1) * kBlockWidth;
  const Words least = weights.least_colour + Words{}, full = 127 + (least >> 2);
  int16_t forward[kArea], backward[kArea];
  for (int i = kBegin; i < kArea - kBlockRim * kBlockWidth; i += 2 * kLanes) {
    const auto at = [&](const int16_t* plane) { return load_as<Words>(plane + i); };
    const Words edge = larger((at(block.cosine) * across.cosine + at(block.sine) * across.sine -
                               at(block.strength) * weights.strength) >>
                                  6,
                              Words{});
    const auto coloured_edge = [&](Words inside, Words outside) {
      const Words fitting =
          Words(Halves(larger(inside, least)) * Halves(full - (outside >> 1))) >> 7;
      return (Words(Halves(edge) * Halves(fitting)) >> 7) * weights.edge;
    };
    const Words behind = at(block.colour - across.side), ahead = at(block.colour + across.side);
    const Words step = (behind - ahead) * weights.colour_step;
    const Words first = coloured_edge(behind, ahead) + step,
                second = coloured_edge(ahead, behind) - step;
    std::memcpy(forward + i, &first, sizeof first);
    std::memcpy(backward + i, &second, sizeof second);
  }
  pool(forward, weights.bias, along, pitch);
  pool(backward, weights.bias, against, pitch);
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
        sum += load_as<Bytes>(responses + lane + offsets[member * kTemplatePoints + i]);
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
  const auto pair = [&](int lane) { return _mm256_set1_pd(load_as<double>(pixels + index[lane])); };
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
