#include "outline/refine.hpp"

#include "base/solve.hpp"

namespace gam {
namespace {

constexpr float kMinStepPixels = 0.6f;
/// Standard deviations that hold a step back: of a turn, a shift in sizes, a growth and a stretch.
constexpr double kTurn = 0.045, kShift = 0.08, kGrowth = 0.025, kStretchSpread = 0.04;
/// Depth as a whole counts as this many points, each with an error of this many steps.
constexpr float kDepthPoints = 100, kDepthSteps = 1.2f;

using Jacobian = std::array<Column, 6>;

/// Of the points' movement along these directions, for a shift and a turn.
Jacobian rigid_jacobian(const Column* lever, const Column& x, const Column& y, const Column& z) {
  return {x,
          y,
          z,
          lever[1] * z - lever[2] * y,
          lever[2] * x - lever[0] * z,
          lever[0] * y - lever[1] * x};
}

void add_all(const Jacobian& jacobian, const Column& residuals, const Column& weights,
             NormalEquations& sum) {
  for (int row = 0; row < 6; ++row) {
    const Column weighted = weights * jacobian[row];
    sum.gradient[row] += (weighted * residuals).sum();
    for (int column = 0; column <= row; ++column) {
      sum.hessian(column, row) = sum.hessian(row, column) += (weighted * jacobian[column]).sum();
    }
  }
}

/// Colour and edges along lines across the outline, and edges across the inner ones.
class ContourCue : public Cue {
 public:
  ContourCue(const Evidence& evidence, const Viewpoint& view, const Round& round,
             const OutlineOptions& options)
      : evidence_(evidence), view_(view), round_(round), options_(options) {}

  void linearise(const Pose& pose, NormalEquations& sum) const override {
    add(view_.outline, round_.points, evidence_.coloured ? options_.colour_weight : 0, 1, pose,
        sum);
    if (round_.points > 32)
      add(view_.inner, round_.points / 2, 0, options_.inner_weight, pose, sum);
  }

 private:
  void add(const OrientedPoints& list, size_t most, float colour_weight, float weight,
           const Pose& pose, NormalEquations& sum) const {
    const bool rigid = evidence_.model.has_mesh;
    const Pinhole& camera = evidence_.scene.camera();
    const float scale = pixels_per_unit(pose, rigid, camera);
    const float step = std::max(round_.step * scale * view_.size(), kMinStepPixels);
    const Projected points(list, most, pose, camera);
    const Pixels normals = points.across(pose, rigid);
    const Column dx = step * normals.x, dy = step * normals.y;
    const Column thickness =
        colour_weight > 0 ? Column(view_.outline.thickness.head(points.size()) * scale / step)
                          : Column::Zero(points.size());
    Column offsets(points.size()), weights(points.size());
    kernels().locate_edges(plane_for(evidence_.colours.tones(), step),
                           {points.at.x.data(), points.at.y.data(), dx.data(), dy.data(),
                            thickness.data(), int(points.size())},
                           colour_weight, options_.edge_weight, offsets.data(), weights.data());
    // Fewer points must weigh as much.
    weights *= points.inside(evidence_.scene) * (weight * 48 / float(round_.points) / square(step));
    if (rigid && evidence_.scene.has_depth()) {
      const Column seen =
          Projected::depths_at(evidence_.scene, points.at.along(normals, -2 * step));
      const float clearance = (0.2f + 8 * round_.step) * evidence_.model.radius;
      weights = (seen > 0.f && seen < points.depth - clearance).select(0.f, weights);
    }
    const Column x = camera.focal.x() * normals.x / points.depth,
                 y = camera.focal.y() * normals.y / points.depth;
    if (rigid) {
      const Column z = -(normals.x * (points.at.x - camera.centre.x()) +
                         normals.y * (points.at.y - camera.centre.y())) /
                       points.depth;
      return add_all(rigid_jacobian(points.lever, x, y, z), -step * offsets, weights, sum);
    }
    // An affine map's parameters are a shift, a growth, a turn and two stretches.
    const Column xx = x * points.lever[0], xy = x * points.lever[1], yx = y * points.lever[0],
                 yy = y * points.lever[1];
    add_all({x, y, xx + yy, yx - xy, xx - yy, xy + yx}, -step * offsets, weights, sum);
  }

  const Evidence& evidence_;
  const Viewpoint& view_;
  const Round& round_;
  const OutlineOptions& options_;
};

/// Each surface point should lie in the plane of the depth that is seen at its pixel.
class SurfaceCue : public Cue {
 public:
  SurfaceCue(const Evidence& evidence, const Viewpoint& view, const Round& round)
      : evidence_(evidence), view_(view), round_(round) {}

  void linearise(const Pose& pose, NormalEquations& sum) const override {
    const Projected points(view_.surface, 2 * round_.points, pose, evidence_.scene.camera());
    const Vec3 origin = pose.translation().cast<float>();
    const float sigma = kDepthSteps * round_.step * view_.size() + 0.001f * origin.z();
    const Column seen = Projected::depths_at(evidence_.scene, points.at);
    Column errors = Column::Zero(points.size());
    for (int k = 0; k < 3; ++k) errors += points.normal[k] * (points.lever[k] + origin[k]);
    errors *= 1 - seen / points.depth;
    const Column weights =
        kDepthPoints / float(points.size() + 1) / (square(sigma) + errors.square() / 4);
    const Column near =
        (seen > 0.f && (seen - points.depth).abs() < 12 * sigma).select(weights, 0.f);
    add_all(rigid_jacobian(points.lever, points.normal[0], points.normal[1], points.normal[2]),
            errors, near, sum);
  }

 private:
  const Evidence& evidence_;
  const Viewpoint& view_;
  const Round& round_;
};

Pose step_rigid(const Pose& pose, NormalEquations sum, double size) {
  const Eigen::Vector3d sight = pose.translation().normalized();
  const Eigen::Matrix3d along = sight * sight.transpose();
  sum.hessian.topLeftCorner<3, 3>() +=
      (Eigen::Matrix3d::Identity() - along) / std::pow(kShift * size, 2) +
      along / std::pow(kGrowth * pose.translation().norm(), 2);
  sum.hessian.diagonal().tail<3>().array() += 1 / (kTurn * kTurn);
  return moved(pose, -solve_six(sum.hessian, sum.gradient));
}

Pose step_affine(const Pose& pose, NormalEquations sum, double size) {
  sum.hessian.diagonal() += (Vec6d() << kShift * size, kShift * size, kGrowth, kTurn,
                             kStretchSpread / 2, kStretchSpread / 2)
                                .finished()
                                .array()
                                .square()
                                .inverse()
                                .matrix();
  // The photo's own proportions are the likeliest.
  for (int k = 0; k < 2; ++k)
    sum.add(Vec6d::Unit(4 + k), stretch_of(pose)[k], 1 / (kStretchSpread * kStretchSpread));
  const Vec6d change = -solve_six(sum.hessian, sum.gradient);
  Eigen::Matrix2d linear;
  linear << 1 + change[2] + change[4], change[5] - change[3], change[5] + change[3],
      1 + change[2] - change[4];
  Pose next = pose;
  next.linear().topLeftCorner<2, 2>() = linear * pose.linear().topLeftCorner<2, 2>();
  next.translation().head<2>() += change.head<2>();
  return next;
}

}  // namespace

Refined refine(const Evidence& evidence, OutlineState state, const std::vector<Round>& rounds,
               const Cue* extra, const OutlineOptions& options) {
  const OutlineModel& model = evidence.model;
  const auto look = [&] {
    if (model.has_mesh)
      state.viewpoint = model.nearest_viewpoint(
          (state.pose.linear().transpose() * state.pose.translation()).cast<float>(),
          state.viewpoint);
  };
  NormalEquations sum;
  look();
  for (const Round& round : rounds) {
    const Viewpoint& view = model.viewpoint(state.viewpoint);
    sum = {};
    ContourCue(evidence, view, round, options).linearise(state.pose, sum);
    if (model.has_mesh && evidence.scene.has_depth())
      SurfaceCue(evidence, view, round).linearise(state.pose, sum);
    if (extra) extra->linearise(state.pose, sum);
    const double scale =
        std::sqrt(std::abs(state.pose.linear().topLeftCorner<2, 2>().determinant()));
    state.pose = model.has_mesh ? step_rigid(state.pose, sum, view.size())
                                : step_affine(state.pose, sum, scale * view.size());
    const bool is_sound = model.has_mesh ? state.pose.translation().z() > 1.1f * model.radius
                                         : stretch_of(state.pose).norm() < 0.5;
    if (!is_sound || !state.pose.matrix().allFinite()) return {{Pose::Identity(), -1}};
    look();
  }
  return {state, sum.hessian};
}

}  // namespace gam
