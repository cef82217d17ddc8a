#include "matching/refine.hpp"

#include <Eigen/Cholesky>

#include "simd/dispatch.hpp"

namespace gam {
namespace {

using Vec6 = Eigen::Matrix<float, 6, 1>;
using Mat6 = Eigen::Matrix<float, 6, 6>;
using PatchArray = Eigen::Map<Eigen::Array<float, kPatchSize, 1>>;

constexpr float kRadius = 7.1f;  // In steps.
constexpr int kMaxSteps = 6;

/// Variance of the residual over the number of independent samples, at a typical true match.
constexpr float kNoise = 0.008f;

/// Blur carries the backdrop this many steps into the object.
constexpr float kBackdropSteps = 1.2f;

/// Refinement ends when the correlation gains less, or would not reach 0.7 in so many more steps.
constexpr float kLeastGain = 0.004f, kHopefulSteps = 3;

const Patch& round_window() {
  static const Patch window = [] {
    Patch w{};
    for (int i = 0; i < kPatchSize; ++i) {
      w.at[i] = square(i % kPatchSide - 7.5f) + square(i / kPatchSide - 7.5f) < square(kRadius);
    }
    PatchArray(w.at) /= PatchArray(w.at).sum();
    return w;
  }();
  return window;
}

}  // namespace

ModelPatch::ModelPatch(const View& view, const Vec2& centre, float step) : step_(step) {
  const Region grid{centre, step * Mat2::Identity()};
  view.image.get().sample(grid, model_.value);
  model_.weight = round_window();
  const float margin = kBackdropSteps * step;
  if (view.inset_at(centre) < kRadius * step + margin) {
    sample_plane(view.inset, 1, grid, seen_);
    for (int i = 0; i < kPatchSize; ++i) model_.weight.at[i] *= seen_.at[i] > margin ? 1.f : 0.f;
    coverage_ = PatchArray(model_.weight.at).sum();
  }
  contrast_ = kernels().prepare(model_);
}

float ModelPatch::correlation(const Pyramid& frame, const LocalMap& map) {
  frame.sample({map.to, step_ * map.linear}, seen_);
  kernels().project(model_, seen_, projection_);
  return projection_.value / std::sqrt(projection_.variance + 1e-2f);
}

float ModelPatch::refine(const Pyramid& frame, LocalMap& map, Prior prior, float hopeless) {
  float best = correlation(frame, map);
  if (!(best >= hopeless)) return best;

  // Parameters are (1, u, v) for x, then for y. Gain and offset are projected out.
  Mat6 normal;
  Vec6 mean, stiffness, moved = Vec6::Zero();
  kernels().normal_matrix(model_, normal.data(), mean.data());
  Projection own;
  kernels().project(model_, model_.value, own);
  const Vec6 along_gain(own.jacobian);
  const float shift = kNoise / square(prior.shift), shape = kNoise / square(prior.shape);
  stiffness << shift, shape, shape, shift, shape, shape;
  normal -= mean * mean.transpose() + along_gain * along_gain.transpose();
  normal.diagonal() += stiffness;
  const Eigen::LLT<Mat6> solver(normal);

  for (int round = 0; round < kMaxSteps; ++round) {
    const float deviation = std::sqrt(projection_.variance + 1e-2f);
    const Vec6 pull =
        (Vec6(projection_.jacobian) / deviation - best * along_gain) / std::max(best, 0.5f);
    const Vec6 d = solver.solve(pull - stiffness.cwiseProduct(moved));
    const Mat2 stretch = (Mat2() << 1 + d[1], d[2], d[4], 1 + d[5]).finished();
    if (!(stretch.determinant() > 0.3f)) break;
    moved += d;
    map.linear = Mat2(map.linear * stretch.inverse());
    map.to -= step_ * map.linear * Vec2(d[0], d[3]);
    const float before = best;
    best = correlation(frame, map);
    if (best - before < kLeastGain || best + (best - before) * kHopefulSteps < 0.7f) break;
  }
  return best;
}

GradientMoments ModelPatch::gradient_moments() const {
  GradientMoments moments;
  kernels().gradient_moments(model_, seen_, moments);
  return moments;
}

}  // namespace gam
