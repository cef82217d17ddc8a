#include "shape/fit.hpp"

#include <Eigen/Cholesky>

namespace gam {
namespace {

/// An edge this much fainter than the taught one is shading or texture.
constexpr float kMinContrastShare = 0.15f;

ShapeFit fit_with_sign(const EdgeImage& image, const EdgePoints& points, const ShapePose& start,
                       const FitOptions& options, int sign) {
  const auto& level = image[0];
  ShapeFit fit{start, 0, Eigen::Matrix3f::Identity(), std::vector<float>(points.size())};
  fit.spread = options.spread;
  float radius = 1;
  for (const EdgePoint& point : points) radius = std::max(radius, point.position.squaredNorm());
  radius = std::sqrt(radius) * start.scale;

  for (int round = 0; round < std::max(options.rounds, 1); ++round) {
    // The turn and the scale are in pixels at the rim, so that all four are alike in size.
    Eigen::Matrix4f normal = Eigen::Matrix4f::Zero();
    Eigen::Vector4f pull = Eigen::Vector4f::Zero();
    float squares = 0, weights = 1e-6f, total = 0;
    const Mat2 rotation = fit.pose.rotation();
    for (size_t i = 0; i < points.size(); ++i) {
      fit.agreement[i] = 0;
      const Vec2 arm = fit.pose.scale * rotation * points[i].position,
                 along = rotation * points[i].normal;
      const float floor = std::max(image.min_contrast(), kMinContrastShare * points[i].contrast);
      const auto edge = cross_edge(level.grey, fit.pose.position + arm, along, sign, floor);
      if (!edge) continue;
      const Vec2 at = fit.pose.position + arm + edge->distance * along;
      const int offset = level.offset(int(at.x() + 0.5f), int(at.y() + 0.5f));
      const float cosine =
          std::abs(along.dot(Vec2(level.dx.pixels[offset], level.dy.pixels[offset]))) / kUnit;
      const float aligned = ramp(cosine, 0.7f, 0.9f);
      total += fit.agreement[i] = aligned * ramp(std::abs(edge->distance), 2.4f, 1.2f);
      const float weight = aligned / (1 + square(edge->distance / (2 * fit.spread)));
      const Eigen::Vector4f slope(along.x(), along.y(),
                                  (along.x() * arm.y() - along.y() * arm.x()) / radius,
                                  options.scales ? along.dot(arm) / radius : 0);
      normal.noalias() += weight * slope * slope.transpose();
      pull += weight * edge->distance * slope;
      squares += weight * square(edge->distance), weights += weight;
    }
    fit.score = total / float(std::max<size_t>(points.size(), 1));
    // Noisy normals make even a circle seem to fix its turn, a little. Damping holds that still.
    const Eigen::Vector4f step =
        (normal + (0.002f * weights + 1e-3f) * Eigen::Matrix4f::Identity()).ldlt().solve(pull);
    const float variance = std::max((squares - step.dot(pull)) / weights, square(0.05f));
    const Eigen::Vector3f units(1, 1, 1 / radius);
    // Neighbouring points share their pixels, about three at a time.
    fit.covariance =
        units.asDiagonal() *
        (normal + 1e-6f * Eigen::Matrix4f::Identity()).inverse().topLeftCorner<3, 3>() *
        units.asDiagonal() * (3 * variance);
    if (options.rounds == 0) break;
    fit.pose.position += step.head<2>();
    fit.pose.angle += step[2] / radius;
    fit.pose.scale *= 1 + std::clamp(step[3] / radius, -0.2f, 0.2f);
    fit.spread = std::clamp(std::sqrt(variance), 0.15f, 1.f);
  }
  fit.pose.angle = std::remainder(fit.pose.angle, 2 * kPi);
  return fit;
}

}  // namespace

ShapeFit fit_shape(const EdgeImage& image, const EdgePoints& points, const ShapePose& start,
                   const FitOptions& options) {
  ShapeFit fit = fit_with_sign(image, points, start, options,
                               options.polarity == Polarity::kIgnoreLocal ? 0 : 1);
  if (options.polarity != Polarity::kIgnoreGlobal) return fit;
  ShapeFit reversed = fit_with_sign(image, points, start, options, -1);
  return reversed.score > fit.score ? reversed : fit;
}

}  // namespace gam
