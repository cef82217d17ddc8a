// What the outlines of all objects share of one frame, and what each object adds.
#pragma once

#include "base/workers.hpp"
#include "geometry/raster.hpp"
#include "outline/colour.hpp"

namespace gam {

/// Edges at one size of the frame. The direction is doubled, since an edge has no sign.
struct EdgeLevel {
  float scale = 1;                       ///< Of its pixels, in the frame's.
  Plane<int8_t> strength, cosine, sine;  ///< The last two are multiplied by the strength.
};

class OutlineScene {
 public:
  static constexpr int kLevelsPerOctave = 4;

  /// `depth` is in metres, 0 where unknown, or null.
  void load(const ImageRef& image, const float* depth, const Pinhole& camera, Workers& workers);
  /// Makes the edges from that level on.
  void find_edges(int first_level, Workers& workers);

  int width() const { return tones_[0].width; }
  int height() const { return tones_[0].height; }
  const Pinhole& camera() const { return camera_; }
  const std::vector<Plane<Tone>>& tones() const { return tones_; }
  const ColourHistogram& colours() const { return colours_; }
  const std::vector<uint16_t>& bins() const { return bins_; }
  const std::vector<EdgeLevel>& edges() const { return edges_; }
  bool has_colour() const { return has_colour_; }
  bool has_depth() const { return !depth_.pixels.empty(); }
  const Plane<float>& depth() const { return depth_; }

 private:
  Pinhole camera_;
  std::vector<Plane<Tone>> tones_;  ///< Full size, half, ...
  std::vector<uint16_t> bins_;
  ColourHistogram colours_;
  std::vector<EdgeLevel> edges_;
  Plane<float> depth_;
  bool has_colour_ = false;
};

/// The probability, 0 to 255, that a pixel's colour is the object's.
class ColourMap {
 public:
  void build(const OutlineScene& scene, const ColourHistogram& object,
             const ColourHistogram& others, float prior);
  /// From a mask of the frame's size.
  void build(const OutlineScene& scene, const Plane<uint8_t>& mask);

  /// The frame's tones, with the probability as their fourth byte.
  const std::vector<Plane<Tone>>& tones() const { return tones_; }
  /// At the size of an edge level.
  void resample(const EdgeLevel& level, Plane<uint8_t>& out) const;

 private:
  void complete(const OutlineScene& scene);
  std::vector<Plane<uint8_t>> octaves_;
  std::vector<Plane<Tone>> tones_;
};

std::vector<Plane<Tone>> tone_pyramid(const ImageRef& image, Workers& workers);

}  // namespace gam
