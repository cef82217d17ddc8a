#pragma once

#include "matching/model.hpp"

namespace gam {

/// How firmly refinement holds on to its starting map, as the spread that it expects.
struct Prior {
  float shift;  ///< In patch steps.
  float shape;  ///< In parts of the linear map.
};

/// A round patch of a view, cut to the object's mask, that can be aligned with a frame.
class ModelPatch {
 public:
  ModelPatch(const View& view, const Vec2& centre, float step);

  /// The share of the patch that lies on the object.
  float coverage() const { return coverage_; }

  /// Standard deviation of the grey values.
  float contrast() const { return contrast_; }

  float correlation(const Pyramid& frame, const LocalMap& map);

  /// Inverse-compositional Gauss-Newton on all six parameters, blind to gain and offset. `map`
  /// starts at the patch's centre. Returns the correlation; under `hopeless` it gives up at once.
  float refine(const Pyramid& frame, LocalMap& map, Prior prior, float hopeless);

  /// Of the frame's patch at the last call of `correlation` or `refine`.
  float frame_contrast() const { return std::sqrt(projection_.variance); }
  GradientMoments gradient_moments() const;
  float frame_mean() const { return projection_.mean; }

 private:
  Template model_;
  Patch seen_;
  Projection projection_{};
  float step_, coverage_ = 1, contrast_ = 0;
};

}  // namespace gam
