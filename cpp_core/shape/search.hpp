#pragma once

#include "shape/shape_model.hpp"

namespace gam {

/// Where a shape may be, in the plane in which it moves. At angle a, its reference point lies in
/// the rectangle around `centre` + rotation(a) `arm`, so a part that swings about a pivot has a
/// thin range.
struct SearchRange {
  Vec2 centre = Vec2::Zero();
  Mat2 half_axes = 1e4f * Mat2::Identity();  ///< The columns reach to the rectangle's sides.
  Vec2 arm = Vec2::Zero();
  float min_angle = -kPi, max_angle = kPi;
  float min_scale = 1, max_scale = 1;
  Mat2 plane_from_shape = Mat2::Identity();
  Homography frame_from_plane = Homography::Identity();
};

struct SearchOptions {
  float min_score = 0.5f;
  Polarity polarity = Polarity::kUse;
  size_t max_count = 64;
  float flex = 0;  ///< As in FitOptions.
  /// A pose that scores this much less than another at its place is dropped.
  float lead = 1;
  /// A range that needs no more kernel runs than this is searched on a finer, surer level.
  float cheap_runs = 400;
};

/// Poses at which the shape scores at least the minimum, best first. A symmetric shape gives
/// several at one place.
std::vector<ShapeFit> find_shape(const ShapeModel& shape, const EdgeImage& image,
                                 const SearchRange& range, const SearchOptions& options,
                                 Workers& workers);

/// The fit from coarse levels to the finest, for a start that may be off by the shape's flex.
ShapeFit settle(const EdgeImage& image, const SharedEdges& edges, const Homography& start,
                FitOptions options);

}  // namespace gam
