// Colours in which shading and hue come apart.
#pragma once

#include <array>

#include "image/plane.hpp"
#include "simd/kernels.hpp"

namespace gam {

/// The bytes, from the lowest: log brightness, red against green, blue against yellow, and a spare.
using Tone = uint32_t;

/// Steps of log brightness for a factor of e.
constexpr float kBrightnessScale = 72;

Tone tone_of(int blue, int green, int red);
void to_tones(const ImageRef& image, int row, Tone* out);

inline Eigen::Array3f channels_of(Tone tone) {
  return {float(tone & 255), float(tone >> 8 & 255), float(tone >> 16 & 255)};
}

inline const Eigen::Array3f kEdgeGains{1, kHueGain, kHueGain};

/// A smoothed histogram of tones.
class ColourHistogram {
 public:
  static constexpr int kLevels = 16, kHues = 43, kBins = kLevels * kHues * kHues;

  static int bin_of(Tone tone) {
    const auto hue = [](Tone value) { return int((value & 255) * kHues >> 8); };
    return (int((tone & 255) * kLevels >> 8) * kHues + hue(tone >> 8)) * kHues + hue(tone >> 16);
  }

  ColourHistogram() = default;
  /// Of every `stride`-th tone.
  ColourHistogram(const std::vector<Tone>& tones, size_t stride);

  bool empty() const { return shares_.empty(); }
  float operator[](int bin) const { return shares_[bin]; }

 private:
  std::vector<float> shares_;
};

}  // namespace gam
