#pragma once

#include "base/workers.hpp"
#include "image/plane.hpp"
#include "simd/kernels.hpp"

namespace gam {

/// A grey image in octaves, with the unit gradients that shapes are compared with.
class EdgeImage {
 public:
  /// Zero gradients around each level, so that a block of positions needs one bounds check.
  static constexpr int kBorder = 2 * kRun;

  struct Level {
    Plane<uint8_t> grey;
    Plane<int8_t> dx, dy;  ///< Of length kUnit, or zero where the contrast is only noise.

    int offset(int x, int y) const { return (y + kBorder) * dx.width + x + kBorder; }
  };

  /// Pixel centres are at integers on every level.
  static Vec2 to_level(const Vec2& p, int level) {
    return (p.array() + 0.5f) / float(1 << level) - 0.5f;
  }
  static Vec2 from_level(const Vec2& p, int level) {
    return (p.array() + 0.5f) * float(1 << level) - 0.5f;
  }

  void build(const ImageRef& grey, Workers& workers);

  int size() const { return int(levels_.size()); }
  const Level& operator[](int level) const { return levels_[level]; }

  /// The step in grey levels below which an edge may be noise.
  float min_contrast(int level = 0) const {
    return std::max(3.f, 3.2f * noise_ / float(1 << level));
  }

 private:
  std::vector<Level> levels_;
  float noise_ = 0;
};

}  // namespace gam
