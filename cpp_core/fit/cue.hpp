// One Gauss-Newton fit, to which every kind of measurement adds a gradient and a Hessian.
#pragma once

#include <Eigen/Geometry>
#include <vector>

namespace gam {

using Vec6d = Eigen::Matrix<double, 6, 1>;
using Mat6d = Eigen::Matrix<double, 6, 6>;
using Pose = Eigen::Isometry3d;

/// The cost around a state, to second order. For a pose, the parameters are a shift and then a
/// turn about the object's origin, both along the camera's axes.
struct NormalEquations {
  Mat6d hessian = Mat6d::Zero();
  Vec6d gradient = Vec6d::Zero();
  double cost = 0;

  void add(const Vec6d& jacobian, double residual, double weight) {
    hessian.noalias() += weight * jacobian * jacobian.transpose();
    gradient += weight * residual * jacobian;
  }

  /// Books a Cauchy loss at twice `sigma`, and returns the weight that goes with it.
  double robust_weight(double residual, double sigma, double weight) {
    const double excess = 1 + residual * residual / (4 * sigma * sigma);
    cost += 4 * weight * std::log(excess);
    return weight / (excess * sigma * sigma);
  }
};

/// The derivative of a point's movement along `direction`. `lever` leads from the origin to it.
inline Vec6d jacobian_along(const Eigen::Vector3d& direction, const Eigen::Vector3d& lever) {
  return (Vec6d() << direction, lever.cross(direction)).finished();
}

Pose moved(const Pose& camera_from_object, const Vec6d& change);

class Cue {
 public:
  virtual ~Cue() = default;
  virtual void linearise(const Pose& camera_from_object, NormalEquations& sum) const = 0;
};

struct PoseFit {
  Pose camera_from_object;
  Mat6d information;  ///< The inverse covariance, if the errors were independent.
  double cost;
};

/// Levenberg-Marquardt over the sum of the cues.
PoseFit fit_pose(const std::vector<const Cue*>& cues, const Pose& start);

}  // namespace gam
