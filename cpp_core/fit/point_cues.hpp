// Cues from points of the object whose place in the image is known.
#pragma once

#include "fit/cue.hpp"

namespace gam {

using Points3 = Eigen::Matrix<double, Eigen::Dynamic, 3, Eigen::RowMajor>;
using Rays = Eigen::Matrix<double, Eigen::Dynamic, 2, Eigen::RowMajor>;

/// Region matches: each point should lie on its ray, given as x/z and y/z.
class RegionCue : public Cue {
 public:
  RegionCue(Points3 points, Rays rays, Eigen::VectorXd weights, double sigma);
  void linearise(const Pose& camera_from_object, NormalEquations& sum) const override;

 private:
  Points3 points_;
  Rays rays_;
  Eigen::VectorXd weights_;
  double sigma_;
};

/// Each point should lie at the depth that was measured where it was seen.
class DepthCue : public Cue {
 public:
  DepthCue(Points3 points, Eigen::VectorXd depths, double sigma);
  void linearise(const Pose& camera_from_object, NormalEquations& sum) const override;

 private:
  Points3 points_;
  Eigen::VectorXd depths_;
  double sigma_;
};

}  // namespace gam
