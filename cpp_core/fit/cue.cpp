#include "fit/cue.hpp"

#include "base/solve.hpp"

namespace gam {
namespace {

constexpr int kMaxSteps = 25;
/// A step that would gain less cost than this is far within the noise.
constexpr double kLeastGain = 0.02;

NormalEquations linearise(const std::vector<const Cue*>& cues, const Pose& pose) {
  NormalEquations sum;
  for (const Cue* cue : cues) cue->linearise(pose, sum);
  return sum;
}

}  // namespace

Pose moved(const Pose& camera_from_object, const Vec6d& change) {
  const Eigen::AngleAxisd turn(change.tail<3>().norm(), change.tail<3>().normalized());
  Pose next = camera_from_object;
  next.linear() = turn * camera_from_object.linear();
  next.translation() += change.head<3>();
  return next;
}

PoseFit fit_pose(const std::vector<const Cue*>& cues, const Pose& start) {
  Pose pose = start;
  NormalEquations here = linearise(cues, pose);
  double damping = 1e-6;
  for (int step = 0; step < kMaxSteps; ++step) {
    Mat6d damped = here.hessian;
    damped.diagonal() *= 1 + damping;
    const Vec6d change = -solve_six(damped, here.gradient);
    if (!(-change.dot(here.gradient) > kLeastGain)) break;

    const Pose next = moved(pose, change);
    const NormalEquations there = linearise(cues, next);
    if (there.cost < here.cost) {
      pose = next;
      here = there;
      damping /= 10;
    } else {
      damping = std::max(damping * 30, 1e-3);
    }
  }
  return {pose, here.hessian, here.cost};
}

}  // namespace gam
