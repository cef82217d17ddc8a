#include "outline/colour.hpp"

namespace gam {
namespace {

/// Added to every channel, so that noise in the dark is neither an edge nor a hue.
constexpr int kBlack = 8;

struct Tables {
  uint8_t brightness[766];
  int inverse[766];

  Tables() {
    for (int sum = 0; sum < 766; ++sum) {
      brightness[sum] = uint8_t(kBrightnessScale * std::log(1 + sum / (3.f * kBlack)) + 0.5f);
      inverse[sum] = (127 << 16) / (sum + 4 * kBlack);
    }
  }
};

const Tables kTables;

}  // namespace

Tone tone_of(int blue, int green, int red) {
  const int sum = blue + green + red, inverse = kTables.inverse[sum];
  const Tone reddish = Tone((red - green) * inverse + (257 << 15)) >> 16;
  const Tone bluish = Tone((2 * blue - red - green) * (inverse / 2) + (257 << 15)) >> 16;
  return kTables.brightness[sum] | reddish << 8 | bluish << 16;
}

void to_tones(const ImageRef& image, int row, Tone* out) {
  const uint8_t* in = image.row(row);
  const int next = image.channels / 3;
  for (int x = 0; x < image.width; ++x, in += image.channels) {
    out[x] = tone_of(in[0], in[next], in[2 * next]);
  }
}

ColourHistogram::ColourHistogram(const std::vector<Tone>& tones, size_t stride) {
  if (tones.empty()) return;
  shares_.assign(kBins, 0);
  const float share = 1.f / float((tones.size() + stride - 1) / stride);
  for (size_t i = 0; i < tones.size(); i += stride) shares_[bin_of(tones[i])] += share;
  for (int step : {1, kHues, kHues * kHues}) {
    const std::vector<float> sharp = shares_;
    for (int i = 0; i < kBins; ++i) shares_[i] *= 0.6f;
    for (int i = step; i < kBins; ++i) shares_[i] += 0.2f * sharp[i - step];
    for (int i = step; i < kBins; ++i) shares_[i - step] += 0.2f * sharp[i];
  }
}

}  // namespace gam
