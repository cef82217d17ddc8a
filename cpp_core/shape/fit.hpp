#pragma once

#include "shape/edges.hpp"

namespace gam {

/// Where a shape's reference point lies, and its anticlockwise turn as seen in the image.
struct ShapePose {
  Vec2 position = Vec2::Zero();
  float angle = 0, scale = 1;

  Mat2 rotation() const {
    const float c = std::cos(angle), s = std::sin(angle);
    return (Mat2() << c, s, -s, c).finished();
  }
};

struct ShapeFit {
  ShapePose pose;
  float score = 0;               ///< About the visible share of the shape.
  Eigen::Matrix3f covariance;    ///< Of x, y and the angle. Huge along what the shape leaves open.
  std::vector<float> agreement;  ///< For each point, 0 to 1: whether an edge lies there.
  float spread = 1;              ///< Of the edges about the points, in pixels.
};

struct FitOptions {
  Polarity polarity = Polarity::kUse;
  bool scales = false;
  int rounds = 3;    ///< With 0 the pose is only measured.
  float spread = 1;  ///< From an earlier fit; it says which edges are strays.
};

/// Least squares on the distances between the points, which are relative to the reference point,
/// and the image's sub-pixel edges.
ShapeFit fit_shape(const EdgeImage& image, const EdgePoints& points, const ShapePose& start,
                   const FitOptions& options);

}  // namespace gam
