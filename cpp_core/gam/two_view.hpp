// Section 3: telling correct matches from a flood of mismatches.
#pragma once

#include "base/match.hpp"

namespace gam {

struct TwoViewOptions {
  float gam_threshold;     ///< Largest affine dissimilarity within a GAM, in pixels.
  float inlier_threshold;  ///< Largest distance from the epipolar line, in pixels.
};

struct TwoViewResult {
  std::vector<uint8_t> inliers;
  std::vector<std::vector<int>> gams;  ///< Largest first.
  /// Second' F first = 0. Zero if nothing was found. For a plane, one of the many that fit.
  Eigen::Matrix3d fundamental = Eigen::Matrix3d::Zero();
  /// From the first image to the second if the scene is a plane, and otherwise zero.
  Eigen::Matrix3d homography = Eigen::Matrix3d::Zero();
};

TwoViewResult filter_two_views(const Matches& matches, const TwoViewOptions& options);

}  // namespace gam
