#include "geometry/pose.hpp"

#include <Eigen/Cholesky>

namespace gam {
namespace {

using Vec6 = Eigen::Matrix<double, 6, 1>;

constexpr int kMaxSteps = 25;
constexpr double kCauchy = 4;

/// Fills all of `fit` but its pose, and returns the cost's gradient.
Vec6 linearise(const Observations& seen, double ray_sigma, double depth_sigma, PoseFit& fit) {
  Vec6 gradient = Vec6::Zero();
  fit.information.setZero();
  fit.cost = 0;
  for (int i = 0; i < seen.rows(); ++i) {
    const Eigen::Vector3d turned =
        fit.pose.topLeftCorner<3, 3>() * seen.row(i).head<3>().transpose();
    const Eigen::Vector3d point = turned + fit.pose.topRightCorner<3, 1>();
    const double z = std::max(point.z(), 1e-6);
    const auto add = [&](const Eigen::Vector3d& along, double error, double weight) {
      const Vec6 jacobian = (Vec6() << along, turned.cross(along)).finished();
      fit.information.noalias() += weight * jacobian * jacobian.transpose();
      gradient += weight * error * jacobian;
    };
    const auto robust = [&](double error, double sigma, double weight) {
      const double excess = 1 + error * error / (kCauchy * sigma * sigma);
      fit.cost += weight * kCauchy * std::log(excess);
      return weight / (excess * sigma * sigma);
    };
    const Eigen::Vector2d ray = point.head<2>() / z,
                          error = ray - seen.row(i).segment<2>(3).transpose();
    fit.ray_errors[i] = error.norm();
    const double weight = robust(fit.ray_errors[i], ray_sigma, seen(i, 5));
    add({1 / z, 0, -ray.x() / z}, error.x(), weight);
    add({0, 1 / z, -ray.y() / z}, error.y(), weight);
    const double deeper = fit.depth_errors[i] = point.z() - seen(i, 6);
    if (std::isfinite(deeper)) add({0, 0, 1}, deeper, robust(deeper, depth_sigma, 1));
  }
  return gradient;
}

}  // namespace

PoseFit refine_pose(const Observations& seen, const Eigen::Matrix4d& start, double ray_sigma,
                    double depth_sigma) {
  PoseFit fit{start, {}, Eigen::VectorXd(seen.rows()), Eigen::VectorXd(seen.rows())};
  Vec6 gradient = linearise(seen, ray_sigma, depth_sigma, fit);
  double damping = 1e-6;
  for (int step = 0; step < kMaxSteps; ++step) {
    Eigen::Matrix<double, 6, 6> damped = fit.information;
    damped.diagonal() *= 1 + damping;
    const Vec6 change = -damped.ldlt().solve(gradient);
    if (!(-change.dot(gradient) > 0.02)) break;
    PoseFit next = fit;
    const Eigen::AngleAxisd turn(change.tail<3>().norm(), change.tail<3>().normalized());
    next.pose.topLeftCorner<3, 3>() = turn * fit.pose.topLeftCorner<3, 3>();
    next.pose.topRightCorner<3, 1>() += change.head<3>();
    const Vec6 next_gradient = linearise(seen, ray_sigma, depth_sigma, next);
    if (next.cost < fit.cost) {
      fit = std::move(next), gradient = next_gradient, damping /= 10;
    } else {
      damping = std::max(damping * 30, 1e-3);
    }
  }
  return fit;
}

}  // namespace gam
