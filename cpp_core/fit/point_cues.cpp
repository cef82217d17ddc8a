#include "fit/point_cues.hpp"

#include <stdexcept>

namespace gam {

RegionCue::RegionCue(Points3 points, Rays rays, Eigen::VectorXd weights, double sigma)
    : points_(std::move(points)),
      rays_(std::move(rays)),
      weights_(std::move(weights)),
      sigma_(sigma) {
  if (rays_.rows() != points_.rows() || weights_.size() != points_.rows()) {
    throw std::invalid_argument("each point needs a ray and a weight");
  }
}

void RegionCue::linearise(const Pose& camera_from_object, NormalEquations& sum) const {
  for (int i = 0; i < points_.rows(); ++i) {
    const Eigen::Vector3d lever = camera_from_object.linear() * points_.row(i).transpose();
    const Eigen::Vector3d point = lever + camera_from_object.translation();
    const double z = std::max(point.z(), 1e-6);
    const Eigen::Vector2d ray = point.head<2>() / z;
    const Eigen::Vector2d error = ray - rays_.row(i).transpose();
    const double weight = sum.robust_weight(error.norm(), sigma_, weights_[i]);
    sum.add(jacobian_along({1 / z, 0, -ray.x() / z}, lever), error.x(), weight);
    sum.add(jacobian_along({0, 1 / z, -ray.y() / z}, lever), error.y(), weight);
  }
}

DepthCue::DepthCue(Points3 points, Eigen::VectorXd depths, double sigma)
    : points_(std::move(points)), depths_(std::move(depths)), sigma_(sigma) {
  if (depths_.size() != points_.rows()) throw std::invalid_argument("each point needs a depth");
}

void DepthCue::linearise(const Pose& camera_from_object, NormalEquations& sum) const {
  for (int i = 0; i < points_.rows(); ++i) {
    const Eigen::Vector3d lever = camera_from_object.linear() * points_.row(i).transpose();
    const double error = lever.z() + camera_from_object.translation().z() - depths_[i];
    sum.add(jacobian_along({0, 0, 1}, lever), error, sum.robust_weight(error, sigma_, 1));
  }
}

}  // namespace gam
