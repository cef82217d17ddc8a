#pragma once

#include "shape/similarity.hpp"

namespace gam {

/// A rigid shape on every level of the pyramid on which it can still be recognised.
class ShapeModel {
 public:
  struct Level {
    EdgePoints points;  ///< Relative to the reference point, in random order.
    float quality;      ///< What the shape scores here in its own image, under small shifts.
  };

  /// `points` are edges of `image`. Coarse levels come from `isolated`, the same image with the
  /// grey values around these edges extended outward, so that neighbouring edges do not bend them.
  ShapeModel(const EdgePoints& points, const EdgeImage& isolated, const EdgeImage& image);

  int size() const { return int(levels_.size()); }
  const Level& operator[](int level) const { return levels_[level]; }

  /// The points' centroid in the image.
  const Vec2& reference() const { return reference_; }
  float radius() const { return radius_; }

  /// The turn, or relative change of scale, that moves the rim by a little over a pixel of a level.
  float step(int level) const { return std::min(1.4f * float(1 << level) / radius_, 0.25f); }

 private:
  float quality_of(const EdgePoints& points, const EdgeImage& image, int level) const;

  std::vector<Level> levels_;
  Vec2 reference_ = Vec2::Zero();
  float radius_ = 1;
};

}  // namespace gam
