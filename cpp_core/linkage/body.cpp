#include "linkage/body.hpp"

#include <optional>

namespace gam {
namespace {

constexpr int kRimSteps = 5;
/// The cosine under which a surface is seen too steeply for its depth to be measured.
constexpr float kGrazing = 0.15f;
/// Metres. A plate that is thinner shows from behind where its front is.
constexpr float kThin = 0.025f;
constexpr float kMinContrast = 9, kContrastShare = 0.2f;

/// What a depth camera may be off by, in metres.
float noise_at(float depth) { return 0.002f + 0.004f * depth * depth; }

Vec3 colour_at(const DepthFrame& frame, const Vec2& pixel) {
  const int x = int(pixel.x()), y = int(pixel.y());
  const float fx = pixel.x() - x, fy = pixel.y() - y;
  const auto *top = frame.colour.row(y) + x, *bottom = top + frame.colour.width;
  return (1 - fy) * ((1 - fx) * top[0].cast<float>() + fx * top[1].cast<float>()) +
         fy * ((1 - fx) * bottom[0].cast<float>() + fx * bottom[1].cast<float>());
}

bool is_inside(const DepthFrame& frame, const Vec2& pixel) {
  return pixel.x() >= 0 && pixel.y() >= 0 && pixel.x() < frame.depth.width - 1 &&
         pixel.y() < frame.depth.height - 1;
}

bool is_unmeasured(const DepthFrame& frame, const Vec3& point) {
  const Vec2 pixel = frame.camera.project(point);
  return point.z() > 0.05f && is_inside(frame, pixel) && frame.depth.at(pixel) == 0;
}

/// A surfel against the depth behind its pixel.
struct Sighting {
  Vec3 point, normal;
  Vec2 pixel;
  float facing;  ///< The cosine; negative from behind.
  float behind;  ///< Metres by which the measured surface lies behind it, along its normal.
};

std::optional<Sighting> sight(const DepthFrame& frame, const Eigen::Isometry3f& pose,
                              const Vec3& position, const Vec3& normal) {
  Sighting seen{pose * position, pose.linear() * normal, Vec2::Zero(), 0, 0};
  if (seen.point.z() < 0.05f) return {};
  seen.pixel = frame.camera.project(seen.point);
  const float depth = is_inside(frame, seen.pixel) ? frame.depth.at(seen.pixel) : 0;
  if (depth == 0) return {};
  const float slope = -seen.normal.dot(seen.point);
  seen.facing = slope / seen.point.norm();
  seen.behind = (depth / seen.point.z() - 1) * std::abs(slope);
  return seen;
}

/// A change of light alters the brightness far more than the hue.
bool has_other_colour(const Vec3& taught, const Vec3& seen) {
  const float ours = taught.sum() + 90, theirs = seen.sum() + 90;
  return ((taught.array() + 30) / ours - (seen.array() + 30) / theirs).abs().maxCoeff() > 0.08f ||
         std::max(ours, theirs) > 2.6f * std::min(ours, theirs);
}

struct RimEdge {
  Vec3 point;
  Vec2 direction;
  std::optional<float> distance;  ///< Pixels along it, to the image's edge.
};

/// Nothing if the contour is hidden, or its surface is not there.
std::optional<RimEdge> cross(const DepthFrame& frame, const Eigen::Isometry3f& pose,
                             const Contour& contour, float stride) {
  const Vec3 point = pose * contour.position, normal = pose.linear() * contour.normal;
  const float facing = -normal.dot(point) / point.norm();
  if (point.z() < 0.05f || (contour.polarity != 0 ? facing : std::abs(facing)) < kGrazing)
    return {};
  const Vec3 outward = pose.linear() * contour.outward;
  const Vec2 pixel = frame.camera.project(point);
  const Vec2 along = frame.camera.project(point + 1e-3f * normal.cross(outward)) - pixel;
  Vec2 direction = Vec2(along.y(), -along.x()).normalized();
  if (direction.dot(frame.camera.project(point + 1e-3f * outward) - pixel) < 0) direction *= -1;
  const Vec2 step = stride * direction, reach = kRimSteps * step;
  if (!is_inside(frame, pixel - reach) || !is_inside(frame, pixel + reach)) return {};
  const float depth = frame.depth.at(pixel - 3 * direction);
  const float gate =
      stride * 2 * noise_at(point.z()) + (facing < 0 ? kThin / 2 : 0.006f) / std::abs(facing);
  if (depth > 0 && depth < point.z() - gate) return {};

  Vec3 profile[2 * kRimSteps + 1];
  for (int i = 0; i <= 2 * kRimSteps; ++i) profile[i] = colour_at(frame, pixel - reach + i * step);
  float steps[2 * kRimSteps - 1];
  for (int i = 0; i < 2 * kRimSteps - 1; ++i) {
    const Vec3 change = profile[i + 2] - profile[i];
    steps[i] =
        contour.polarity != 0 ? contour.polarity * change.mean() : change.cwiseAbs().maxCoeff();
  }
  RimEdge crossing{point, direction, {}};
  const float floor =
      std::max(kMinContrast, (contour.polarity != 0 ? kContrastShare : 0) * contour.contrast);
  float best = 0;
  for (int i = 1; i < 2 * kRimSteps - 2; ++i) {
    const float before = steps[i - 1], here = steps[i], after = steps[i + 1];
    if (here < floor || here <= before || here < after) continue;
    const float at = i - (kRimSteps - 1) + (after - before) / (4 * here - 2 * (before + after));
    const float clarity = std::sqrt(here) / (1 + 0.2f * at * at);
    if (clarity > best) best = clarity, crossing.distance = at * stride;
  }
  return crossing;
}

float stride_of(float leeway) { return std::clamp(leeway / 1.5f, 1.f, 4.f); }

}  // namespace

Verdict judge(const DepthFrame& frame, const Eigen::Isometry3f& pose, const Surfel& surfel,
              float leeway) {
  const auto seen = sight(frame, pose, surfel.position, surfel.normal);
  if (!seen && is_unmeasured(frame, pose * surfel.position)) return Verdict::kUnmeasured;
  if (!seen || std::abs(seen->facing) < kGrazing) return Verdict::kUnknown;
  const float tolerance = leeway * 1.5f * noise_at(seen->point.z());
  if (seen->behind > tolerance) return Verdict::kRefuted;
  if (seen->facing < 0) return seen->behind > -kThin ? Verdict::kFromBehind : Verdict::kUnknown;
  if (seen->behind < -tolerance) return Verdict::kHidden;
  const bool is_other =
      surfel.colour.x() >= 0 && !frame.is_grey &&
      has_other_colour(
          surfel.colour,
          frame.colour.row(int(seen->pixel.y() + 0.5f))[int(seen->pixel.x() + 0.5f)].cast<float>());
  return is_other ? Verdict::kHidden : Verdict::kSeen;
}

Verdict judge(const DepthFrame& frame, const Eigen::Isometry3f& pose, const Contour& contour,
              float leeway) {
  const auto crossing = cross(frame, pose, contour, stride_of(leeway));
  if (!crossing) return Verdict::kUnknown;
  const bool is_there = crossing->distance && std::abs(*crossing->distance) < 2 * leeway;
  if (!is_there && is_unmeasured(frame, crossing->point)) return Verdict::kHidden;
  if (contour.polarity != 0) return is_there ? Verdict::kSeen : Verdict::kRefuted;
  // The surface must reach up to its rim. Where the image shows no edge, depth may.
  const float pitch = crossing->point.z() / frame.camera.focal.x() * (3 + 2 * leeway);
  const auto off = [&](float side) {
    const auto seen =
        sight(frame, pose, contour.position + side * pitch * contour.outward, contour.normal);
    return seen ? seen->behind / (leeway * 1.5f * noise_at(seen->point.z())) : 0.f;
  };
  if (off(-1) > 2) return Verdict::kRefuted;
  return is_there ? Verdict::kSeen : off(1) > 1 ? Verdict::kUnknown : Verdict::kRefuted;
}

void Cover::add(const Eigen::Isometry3f& pose, const Body& body) {
  for (size_t i = 0; i < std::min<size_t>(body.surfels.size(), 2500); ++i) {
    if (gam::judge(frame_, pose, body.surfels[i]) != Verdict::kSeen) continue;
    const Vec2 cell = frame_.camera.project(pose * body.surfels[i].position) / kCell;
    taken_.row(int(cell.y() + 0.5f))[int(cell.x() + 0.5f)] = 1;
  }
}

Verdict Cover::judge(const Eigen::Isometry3f& pose, const Surfel& surfel, float leeway) const {
  const Verdict verdict = gam::judge(frame_, pose, surfel, leeway);
  const bool is_seen = verdict == Verdict::kSeen || verdict == Verdict::kFromBehind;
  return is_seen && taken_.at(frame_.camera.project(pose * surfel.position) / kCell)
             ? Verdict::kHidden
             : verdict;
}

float rough_score(const DepthFrame& frame, const Eigen::Isometry3f& pose, const Body& body,
                  size_t count, float leeway, const Cover* cover) {
  constexpr float kOfSurfel[] = {0, 1, -0.2f, -2, 0.4f, 0}, kOfContour[] = {0, 1, -0.4f, -1};
  const size_t surfels = std::min(count, body.surfels.size()),
               contours = std::min(count / 2, body.contours.size());
  float sum = 0, unmeasured = 0;
  for (size_t i = 0; i < surfels; ++i) {
    const Verdict verdict = cover ? cover->judge(pose, body.surfels[i], leeway)
                                  : judge(frame, pose, body.surfels[i], leeway);
    sum += kOfSurfel[int(verdict)];
    unmeasured += verdict == Verdict::kUnmeasured;
    if (sum < -6 && count < 100) return -2;
  }
  // Without depth the contours alone must tell, and with much leeway they fit anywhere.
  const float surface = sum / float(surfels), blind = leeway < 3 ? unmeasured / float(surfels) : 0;
  if (surface + blind < 0.05f) return surface;
  sum = 0;
  for (size_t i = 0; i < contours; ++i)
    sum += kOfContour[int(judge(frame, pose, body.contours[i], leeway))];
  const float outline = sum / float(contours + 1);
  return surface * (1 + outline) / 2 + 0.6f * blind * std::max(outline, 0.f) + 0.025f;
}

void SurfaceCue::linearise(const Pose& camera_from_object, NormalEquations& sum) const {
  const Eigen::Isometry3f pose = camera_from_object.cast<float>();
  const auto add = [&](const Vec3& direction, const Vec3& point, float error, float sigma,
                       float weight) {
    const Vec6d jacobian =
        jacobian_along(direction.cast<double>(), (point - pose.translation()).cast<double>());
    const double robust = sum.robust_weight(error, sigma, weight);
    sum.add(jacobian, error, robust);
    return std::pair(jacobian, robust);
  };
  Vec6d back_jacobian = Vec6d::Zero();
  double back_error = 0, back_weight = 0;
  for (size_t i = 0; i < std::min(count_, body_.surfels.size()); ++i) {
    const auto seen = sight(frame_, pose, body_.surfels[i].position, body_.surfels[i].normal);
    if (!seen || std::abs(seen->facing) < kGrazing) continue;
    const float sigma = leeway_ * noise_at(seen->point.z()) / 2;
    const bool is_front = seen->facing > 0;
    if (std::abs(seen->behind) > (is_front ? 5 * sigma : std::max(kThin, 5 * sigma))) continue;
    const auto [jacobian, weight] =
        add(std::copysign(1.f, seen->facing) * seen->normal, seen->point, seen->behind,
            is_front ? sigma : std::max(sigma, kThin / 3), is_front ? 1 : 0.3f);
    if (is_front) continue;
    back_jacobian += weight * jacobian, back_error += weight * seen->behind, back_weight += weight;
  }
  // All that is seen from behind is off by one unknown thickness, which is eliminated here.
  if (any_thickness_)
    sum.add(back_jacobian, back_error, -1 / (back_weight + 1 / square(kThin / 3)));
  const float stride = stride_of(leeway_);
  for (size_t i = 0; i < std::min(count_ / 2, body_.contours.size()); ++i) {
    const auto crossing = cross(frame_, pose, body_.contours[i], stride);
    if (!crossing || !crossing->distance) continue;
    const Vec3& point = crossing->point;
    const Vec2 gain = crossing->direction.cwiseProduct(frame_.camera.focal) / point.z();
    add({gain.x(), gain.y(), -gain.dot(point.head<2>()) / point.z()}, point, -*crossing->distance,
        0.7f * leeway_, 1);
  }
}

}  // namespace gam
