#pragma once

#include "shape/shape_model.hpp"

namespace gam {

/// Where a shape may be. At angle a, its reference point lies in the rectangle around
/// `centre` + rotation(a) `arm`, so a part that swings about a pivot has a thin range.
struct SearchRange {
  Vec2 centre = Vec2::Zero();
  Mat2 half_axes = 1e4f * Mat2::Identity();  ///< The columns reach to the rectangle's sides.
  Vec2 arm = Vec2::Zero();
  float min_angle = -kPi, max_angle = kPi;
  float min_scale = 1, max_scale = 1;
};

struct SearchOptions {
  float min_score = 0.5f;
  Polarity polarity = Polarity::kUse;
  size_t max_count = 64;
};

/// Poses at which the shape scores at least the minimum, best first. A symmetric shape gives
/// several at one place.
std::vector<ShapeFit> find_shape(const ShapeModel& shape, const EdgeImage& image,
                                 const SearchRange& range, const SearchOptions& options,
                                 Workers& workers);

}  // namespace gam
