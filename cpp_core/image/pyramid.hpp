#pragma once

#include <array>

#include "base/workers.hpp"
#include "image/plane.hpp"
#include "simd/kernels.hpp"

namespace gam {

/// Smaller images have no room for a patch.
constexpr int kMinImageSide = 16;

/// Sub-pixel sampling in single precision needs coordinates to stay below this.
constexpr int kMaxImageSide = 8192;

using Colour = Eigen::Vector3f;

/// A Gaussian scale space in half octaves, shared by keypoints, descriptors and refinement, and
/// a coarser pyramid of the colours.
class Pyramid {
 public:
  struct Level {
    Plane<uint16_t> grey;  ///< In 1/128 grey levels.
    int stride = 1;        ///< Image pixels per pixel of this level.
  };

  /// Blur of a level, and the distance between patch samples that suits it, in image pixels.
  static float sigma(float level) { return 0.8f * std::exp2(level / 2); }
  static float step(float level) { return kFinestStep * std::exp2(level / 2); }
  static float level_for(float step) { return 2 * std::log2(step / kFinestStep); }

  void build(const ImageRef& image, Workers& workers);

  /// Frees what only the next `build` would need.
  void trim() { scratch_ = {}; }

  int width() const { return levels_[0].grey.width; }
  int height() const { return levels_[0].grey.height; }
  int size() const { return int(levels_.size()); }
  const Level& operator[](int level) const { return levels_[level]; }
  bool contains(const Vec2& point) const { return levels_[0].grey.contains(point); }

  /// False for mono cameras, also when they send three equal channels.
  bool has_colour() const { return has_colour_; }

  /// Samples one `grid.axes` column apart, from the level that suits that distance.
  void sample(const Region& grid, Patch& out) const;

  /// Mean colours of squares about `side` wide, on a 4 x 4 grid one `grid.axes` column apart.
  void sample_colours(const Region& grid, std::array<Colour, 16>& out) const;

 private:
  static constexpr float kFinestStep = 1.15f;

  void build_colours(const ImageRef& image, Workers& workers);

  std::vector<Level> levels_;
  Plane<uint16_t> scratch_;
  std::vector<Plane<std::array<uint8_t, 3>>> colours_;  ///< Half size, a quarter, ...
  bool has_colour_ = false;
};

/// Samples a plane whose pixels are `stride` apart.
void sample_plane(const Plane<uint16_t>& plane, int stride, const Region& grid, Patch& out);

}  // namespace gam
