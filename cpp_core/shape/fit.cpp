#include "shape/fit.hpp"

#include "base/solve.hpp"

namespace gam {
namespace {

/// An edge this much fainter than the taught one is shading or texture. Hue changes less with the
/// light than brightness does.
constexpr float kMinContrastShare = 0.15f, kMinColourShare = 0.3f;
/// What is left of a point's agreement if something else lies behind its edge.
constexpr float kOtherInside = 0.2f;
constexpr float kBesideEdge = 2.5f;

/// From 0 to 1: whether the object's side of an edge has its hue, and is plain where it should be.
float inside_agreement(const EdgeImage::Level& level, const EdgePoint& point, const Vec2& edge,
                       const Vec2& normal, float scale, float contrast) {
  const float depth = std::max(std::abs(point.inside) * scale, kBesideEdge);
  const Vec2 inward = std::copysign(1.f, point.inside) * normal, deep = edge + depth * inward;
  const auto& plane = level.channels[point.channel];
  if (!plane.contains(deep)) return 1;
  float agreement = 1;
  if (point.has_hue && level.channels.size() == 3) {
    const float tolerance = 0.3f + 0.35f * point.hue.norm();
    agreement = ramp((level.hue(deep) - point.hue).norm(), tolerance + 0.2f, tolerance);
  }
  if (depth > 2 * kBesideEdge) {
    const float beside = plane.at(edge + kBesideEdge * inward);
    // Only a step back towards the other side's value ends the object.
    const float back = (beside - plane.at(deep)) * std::copysign(1.f, point.inside * contrast);
    agreement *= ramp(back, std::abs(contrast) + 6, 0.5f * std::abs(contrast) + 6);
  }
  return agreement;
}

/// The parameters are a shift, a turn, a growth, two shears and two tilts, all in pixels at the
/// rim.
template <int N>
Homography step_of(const Eigen::Matrix<float, N, 1>& step, float radius) {
  Homography change = Homography::Identity();
  change.topLeftCorner<2, 2>() =
      (1 + std::clamp(step[3] / radius, -0.2f, 0.2f)) * rotation(step[2] / radius);
  change.col(2).head<2>() = step.template head<2>();
  if constexpr (N == 8) {
    const Eigen::Array4f bend = (step.template tail<4>() / radius).array().max(-0.1f).min(0.1f);
    change.topLeftCorner<2, 2>() += (Mat2() << bend[0], bend[1], bend[1], -bend[0]).finished();
    change.row(2).head<2>() = -bend.tail<2>() / radius;
  }
  return change;
}

template <int N>
ShapeFit fit_with_sign(const EdgeImage& image, const SharedEdges& edges, const Homography& start,
                       const FitOptions& options, int sign) {
  using Vector = Eigen::Matrix<float, N, 1>;
  using Matrix = Eigen::Matrix<float, N, N>;
  const auto& level = image[options.level];
  const size_t count = std::min(edges->points.size(), options.max_points);
  const float radius = edges->radius, cell = float(1 << options.level);
  ShapeFit fit{edges, start, 0, Eigen::Matrix3f::Identity(), std::vector<float>(count)};
  fit.spread = options.spread;
  Vector travelled = Vector::Zero();
  Crossings lines{};

  for (int round = 0; round < std::max(options.rounds, 1); ++round) {
    Matrix normal = Matrix::Zero();
    Vector pull = Vector::Zero();
    float squares = 0, weights = 1e-6f, total = 0;
    const Mat2 linear = fit.linear(), turn = normal_map(linear);
    const Mat2 to_shape = linear.transpose() / cell;
    const float scale = scale_of(linear), floor = image.min_contrast(options.level);
    const float tolerance =
        options.tolerance > 0 ? options.tolerance : std::clamp(radius * scale / 10, 1.3f, 2.4f);
    Homography to_level = fit.motion;
    to_level.topRows<2>() = fit.motion.topRows<2>() / cell +
                            EdgeImage::to_level(Vec2::Zero(), options.level) * fit.motion.row(2);
    const bool is_last = round + 1 >= options.rounds;
    for (size_t i = 0; i < count; ++i) {
      const int line = int(i % Crossings::kSize);
      if (line == 0) {
        const int some = int(std::min<size_t>(Crossings::kSize, count - i));
        for (int k = 0; k < some; ++k) {
          const EdgePoint& point = edges->points[i + k];
          const float share = point.channel ? kMinColourShare : kMinContrastShare;
          set_line(lines, k, mapped(to_level, point.position), (turn * point.normal).normalized(),
                   point.channel, std::max(floor, share * point.contrast));
        }
        cross_edges(level, sign, some, lines);
      }
      const EdgePoint& point = edges->points[i];
      const float distance = lines.distance[line], contrast = lines.contrast[line];
      fit.agreement[i] = 0;
      if (contrast == 0) continue;
      const Vec2 along(lines.normal_x[line], lines.normal_y[line]);
      const Vec2 seen = Vec2(lines.x[line], lines.y[line]) + distance * along;
      const float cosine = std::abs(
          along.dot(level.direction(int(seen.x() + 0.5f), int(seen.y() + 0.5f), point.channel)));
      const float aligned = ramp(cosine, 0.7f, 0.9f);
      if (is_last) {
        float agreement = aligned * ramp(std::abs(distance), tolerance, tolerance / 2);
        if (agreement > 0 && point.inside != 0 && options.polarity == Polarity::kUse) {
          const float inside = inside_agreement(level, point, seen, along, scale / cell, contrast);
          agreement *= kOtherInside + (1 - kOtherInside) * inside;
        }
        total += fit.agreement[i] = agreement;
      }

      if (aligned == 0) continue;
      const float weight = aligned / (1 + square(distance / (2 * fit.spread)));
      const Vec2 n = to_shape * along, arm = point.position * (1 / radius);
      Vector slope;
      const float turning = n.x() * arm.y() - n.y() * arm.x(), growing = n.dot(arm);
      if constexpr (N == 8) {
        slope << n.x(), n.y(), turning, growing, n.x() * arm.x() - n.y() * arm.y(),
            n.x() * arm.y() + n.y() * arm.x(), growing * arm.x(), growing * arm.y();
      } else {
        slope << n.x(), n.y(), turning, options.scales ? growing : 0;
      }
      normal.noalias() += Vector(weight * slope).lazyProduct(slope.transpose());
      pull += weight * distance * slope;
      squares += weight * square(distance), weights += weight;
    }
    fit.score = total / float(std::max<size_t>(count, 1));

    const float unit = weights * square(scale / cell);
    if constexpr (N == 8) {
      const float stiffness = unit * square(0.35f / (options.flex * radius));
      for (int k = options.scales ? 4 : 3; k < N; ++k) {
        normal(k, k) += stiffness;
        pull[k] -= stiffness * travelled[k];
      }
    }
    // Noisy normals make even a circle seem to fix its turn, a little. Damping holds that still.
    const Vector step =
        solve_symmetric(
            (normal + (0.002f * unit + 1e-3f) * Matrix::Identity()).template cast<double>(),
            pull.template cast<double>())
            .template cast<float>();
    const float variance = std::max((squares - step.dot(pull)) / weights, square(0.05f));
    if (is_last) {
      Eigen::Matrix3f units = Eigen::Vector3f(1, 1, 1 / radius).asDiagonal();
      units.topLeftCorner<2, 2>() = linear;
      const Eigen::Matrix3f rigid =
          normal.template topLeftCorner<3, 3>() + 1e-6f * Eigen::Matrix3f::Identity();
      // Neighbouring points share their pixels, about three at a time.
      fit.covariance = units * rigid.inverse() * units.transpose() * (3 * variance);
    }
    if (options.rounds == 0) break;
    fit.motion *= step_of<N>(step, radius);
    fit.motion /= fit.motion(2, 2);
    travelled += step;
    fit.spread = std::clamp(std::sqrt(variance), 0.15f, 1.f);
  }
  return fit;
}

}  // namespace

CentredEdges::CentredEdges(EdgePoints in_image) : points(std::move(in_image)) {
  Eigen::Vector2d sum(0, 0);
  for (const EdgePoint& point : points) sum += point.position.cast<double>();
  reference = (sum / double(std::max<size_t>(points.size(), 1))).cast<float>();
  for (EdgePoint& point : points) {
    point.position -= reference;
    radius = std::max(radius, point.position.norm());
    channels = std::max(channels, point.channel + 1);
  }
}

ShapeFit fit_shape(const EdgeImage& image, const SharedEdges& edges, const Homography& start,
                   const FitOptions& options) {
  const auto fit_with = options.flex > 0 ? fit_with_sign<8> : fit_with_sign<4>;
  ShapeFit fit =
      fit_with(image, edges, start, options, options.polarity == Polarity::kIgnoreLocal ? 0 : 1);
  if (options.polarity != Polarity::kIgnoreGlobal) return fit;
  ShapeFit reversed = fit_with(image, edges, start, options, -1);
  return reversed.score > fit.score ? reversed : fit;
}

}  // namespace gam
