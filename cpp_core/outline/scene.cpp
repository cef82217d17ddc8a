#include "outline/scene.hpp"

#include <stdexcept>

namespace gam {
namespace {

constexpr int kSmallestSide = 24;

Plane<Tone> halved(const Plane<Tone>& from) {
  Plane<Tone> to(from.width / 2, from.height / 2);
  for (int y = 0; y < to.height; ++y) {
    const Tone *above = from.row(2 * y), *below = from.row(2 * y + 1);
    Tone* out = to.row(y);
    for (int x = 0, width = to.width; x < width; ++x) {
      const auto mean = [&](Tone mask, Tone half) {
        return ((above[2 * x] & mask) + (above[2 * x + 1] & mask) + (below[2 * x] & mask) +
                (below[2 * x + 1] & mask) + half) >>
                   2 &
               mask;
      };
      out[x] = mean(0xff00ff, 0x020002) | mean(0xff00, 0x0200);
    }
  }
  return to;
}

/// Bilinear shrinking by less than two, of rows that hold `channels` bytes a pixel.
template <int kChannels, typename Out>
void shrink_rows(const uint8_t* pixels, int width, int height, float ratio, int out_width,
                 int out_height, const Out& write) {
  const auto place = [&](int index, int size) {
    return std::clamp(int(256 * ((index + 0.5f) * ratio - 0.5f)), 0, 256 * (size - 1) - 1);
  };
  std::vector<int> columns(out_width);
  for (int x = 0; x < out_width; ++x) columns[x] = place(x, width);
  std::vector<uint16_t> blend(size_t(width) * kChannels);
  for (int y = 0; y < out_height; ++y) {
    const int row = place(y, height);
    const uint16_t lower = row & 255, upper = 256 - lower;
    const uint8_t* above = pixels + size_t(row >> 8) * width * kChannels;
    const uint8_t* below = above + width * kChannels;
    uint16_t* mixed = blend.data();
    for (int i = 0; i < width * kChannels; ++i)
      mixed[i] = uint16_t(above[i] * upper + below[i] * lower);
    write(y, [&](int x, int channel) {
      const uint16_t* left = mixed + (columns[x] >> 8) * kChannels + channel;
      const int right = columns[x] & 255;
      return left[0] * (256 - right) + left[kChannels] * right;
    });
  }
}

/// Di Zenzo's tensor of three channels, for the inner pixels of one row.
void edge_row(const float* const* above, const float* const* row, const float* const* below,
              int width, int8_t* __restrict strength, int8_t* __restrict cosine,
              int8_t* __restrict sine) {
  constexpr float half = 8;  // The gradient that has half the full strength.
  for (int x = 1; x < width - 1; ++x) {
    float along = 0, across = 0;
    for (int c = 0; c < 3; ++c) {
      const float falling = below[c][x + 1] - above[c][x - 1],
                  rising = above[c][x + 1] - below[c][x - 1];
      const float gx = falling + rising + 2 * (row[c][x + 1] - row[c][x - 1]);
      const float gy = falling - rising + 2 * (below[c][x] - above[c][x]);
      along += gx * gx - gy * gy;
      across += 2 * gx * gy;
    }
    const float energy = std::sqrt(along * along + across * across);
    const float gain = 127 / (energy + square(4 * half));
    strength[x] = int8_t(energy * gain);
    cosine[x] = int8_t(along * gain);
    sine[x] = int8_t(across * gain);
  }
}

void find_level_edges(const Plane<Tone>& tones, float ratio, EdgeLevel& level) {
  const int width = level.strength.width, height = level.strength.height;
  Plane<float> rows(width, 9);
  const auto bytes = reinterpret_cast<const uint8_t*>(tones.pixels.data());
  const float gains[3] = {kEdgeGains[0] / 65536, kEdgeGains[1] / 65536, kEdgeGains[2] / 65536};
  shrink_rows<4>(bytes, tones.width, tones.height, ratio, width, height,
                 [&](int y, const auto& at) {
                   const float* lines[3][3];
                   for (int c = 0; c < 3; ++c) {
                     for (int k = 0; k < 3; ++k) lines[k][c] = rows.row((y + 1 + k) % 3 * 3 + c);
                   }
                   float* newest = rows.row(y % 3 * 3);
                   for (int x = 0; x < width; ++x) {
                     for (int c = 0; c < 3; ++c) newest[c * width + x] = float(at(x, c)) * gains[c];
                   }
                   if (y < 2) return;
                   edge_row(lines[0], lines[1], lines[2], width, level.strength.row(y - 1),
                            level.cosine.row(y - 1), level.sine.row(y - 1));
                 });
}

int octave_of(const EdgeLevel& level, size_t octaves) {
  return std::clamp(std::ilogb(level.scale * 1.01f), 0, int(octaves) - 1);
}

}  // namespace

std::vector<Plane<Tone>> tone_pyramid(const ImageRef& image, Workers& workers) {
  if (std::min(image.width, image.height) < 2) throw std::invalid_argument("an image is empty");
  std::vector<Plane<Tone>> tones(1, Plane<Tone>(image.width, image.height));
  workers.batched(image.height, [&](size_t y) { to_tones(image, int(y), tones[0].row(int(y))); });
  while (std::min(tones.back().width, tones.back().height) >= kSmallestSide) {
    tones.push_back(halved(tones.back()));
  }
  return tones;
}

void OutlineScene::load(const ImageRef& image, const float* depth, const Pinhole& camera,
                        Workers& workers) {
  camera_ = camera;
  tones_ = tone_pyramid(image, workers);
  const std::vector<Tone>& tones = tones_[0].pixels;
  bins_.resize(tones.size());
  std::transform(tones.begin(), tones.end(), bins_.begin(), ColourHistogram::bin_of);
  colours_ = ColourHistogram(tones, 7);
  has_colour_ =
      std::any_of(tones.begin(), tones.end(), [](Tone tone) { return tone >> 8 != 0x8080; });
  depth_.resize(depth ? image.width : 0, depth ? image.height : 0);
  std::copy_n(depth, depth_.pixels.size(), depth_.pixels.begin());
  edges_.clear();
  for (float scale = 1; std::min(width(), height()) / scale >= kSmallestSide;) {
    edges_.push_back({scale, {}, {}, {}});
    scale = std::exp2(float(edges_.size()) / kLevelsPerOctave);
  }
}

void OutlineScene::find_edges(int first_level, Workers& workers) {
  workers.each(edges_.size(), [&](size_t index) {
    EdgeLevel& level = edges_[index];
    if (int(index) < first_level || level.strength.width) return;
    for (auto* plane : {&level.strength, &level.cosine, &level.sine}) {
      plane->resize(int(width() / level.scale), int(height() / level.scale));
    }
    const int octave = octave_of(level, tones_.size());
    find_level_edges(tones_[octave], level.scale / float(1 << octave), level);
  });
}

void ColourMap::build(const OutlineScene& scene, const ColourHistogram& object,
                      const ColourHistogram& others, float prior) {
  std::vector<uint8_t> table(ColourHistogram::kBins, 128);
  for (int bin = 0; bin < ColourHistogram::kBins && !object.empty(); ++bin) {
    // Any colour may turn up in the background, however rare it is in this frame.
    const float background = others[bin] + 0.3f / ColourHistogram::kBins;
    table[bin] =
        uint8_t(255 * prior * object[bin] / (prior * object[bin] + (1 - prior) * background));
  }
  octaves_.resize(scene.tones().size());
  octaves_[0].resize(scene.width(), scene.height());
  std::transform(scene.bins().begin(), scene.bins().end(), octaves_[0].pixels.begin(),
                 [&](uint16_t bin) { return table[bin]; });
  complete(scene);
}

void ColourMap::build(const OutlineScene& scene, const Plane<uint8_t>& mask) {
  octaves_ = {mask};
  complete(scene);
}

void ColourMap::complete(const OutlineScene& scene) {
  const size_t count = scene.tones().size();
  octaves_.resize(count);
  for (size_t octave = 1; octave < count; ++octave) {
    const Plane<uint8_t>& from = octaves_[octave - 1];
    Plane<uint8_t>& to = octaves_[octave];
    to.resize(from.width / 2, from.height / 2);
    for (int y = 0; y < to.height; ++y) {
      const uint8_t *above = from.row(2 * y), *below = from.row(2 * y + 1);
      uint8_t* out = to.row(y);
      for (int x = 0, width = to.width; x < width; ++x) {
        out[x] =
            uint8_t((above[2 * x] + above[2 * x + 1] + below[2 * x] + below[2 * x + 1] + 2) / 4);
      }
    }
  }
  tones_.resize(count);
  for (size_t octave = 0; octave < count; ++octave) {
    const Plane<Tone>& plain = scene.tones()[octave];
    tones_[octave].resize(plain.width, plain.height);
    std::transform(plain.pixels.begin(), plain.pixels.end(), octaves_[octave].pixels.begin(),
                   tones_[octave].pixels.begin(),
                   [](Tone tone, uint8_t colour) { return tone | Tone(colour) << 24; });
  }
}

void ColourMap::resample(const EdgeLevel& level, Plane<uint8_t>& out) const {
  const int octave = octave_of(level, octaves_.size()), width = level.strength.width;
  const Plane<uint8_t>& from = octaves_[octave];
  out.resize(width, level.strength.height);
  shrink_rows<1>(from.pixels.data(), from.width, from.height, level.scale / float(1 << octave),
                 width, out.height, [&](int y, const auto& at) {
                   uint8_t* row = out.row(y);
                   for (int x = 0; x < width; ++x) row[x] = uint8_t(at(x, 0) >> 16);
                 });
}

}  // namespace gam
