#pragma once

#include <Eigen/Geometry>

namespace gam {

/// Per row: a point of the object (x, y, z), the ray on which it was seen (x/z, y/z), the weight
/// of that ray, and the measured depth or NaN.
using Observations = Eigen::Matrix<double, Eigen::Dynamic, 7, Eigen::RowMajor>;

struct PoseFit {
  Eigen::Matrix4d pose;
  /// Inverse covariance of the position, then of small turns about the camera's axes, if the
  /// errors were independent.
  Eigen::Matrix<double, 6, 6> information;
  Eigen::VectorXd ray_errors, depth_errors;
  double cost = 0;
};

/// Gauss-Newton on rays and depths together, with a Cauchy loss at twice the given deviations.
PoseFit refine_pose(const Observations& seen, const Eigen::Matrix4d& start, double ray_sigma,
                    double depth_sigma);

}  // namespace gam
