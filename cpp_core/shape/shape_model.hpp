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
  /// Both may be cut from the model image, at `origin`.
  ShapeModel(const EdgePoints& points, const EdgeImage& isolated, const EdgeImage& image,
             const Vec2& origin = Vec2::Zero());

  int size() const { return int(levels_.size()); }
  const Level& operator[](int level) const { return levels_[level]; }

  /// A sample of the points, for the fit.
  const SharedEdges& edges() const { return edges_; }
  float radius() const { return edges_->radius; }
  /// The turn that moves the rim by a little over a pixel of a level.
  float step(int level) const { return std::min(1.4f * float(1 << level) / radius(), 0.25f); }

 private:
  float quality_of(const EdgePoints& points, const EdgeImage& image, const Vec2& centre,
                   int level) const;

  std::vector<Level> levels_;
  SharedEdges edges_;
};

}  // namespace gam
