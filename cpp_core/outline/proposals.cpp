#include "outline/proposals.hpp"

namespace gam {

OutlineState state_at(const OutlineModel& model, const OutlineScene& scene,
                      const OutlinePeak& peak) {
  const OutlineTemplate& own = model.templates[peak.outline_template];
  const Pinhole& camera = scene.camera();
  const float scale = scene.edges()[peak.level].scale;
  const Vec3 ray = camera.ray(peak.position + scale * own.origin);
  OutlineState state{Pose::Identity(), own.viewpoint};
  if (!model.has_mesh) {
    state.pose.linear().setZero();
    state.pose.linear().topLeftCorner<2, 2>() =
        (scale * camera.focal.cwiseInverse().asDiagonal() * own.from_view).cast<double>();
    state.pose.translation() = ray.cast<double>();
    return state;
  }
  // The template was made on the optical axis, so it is turned to face along its ray.
  const Viewpoint& view = model.viewpoint(own.viewpoint);
  Eigen::Matrix3f turn = Eigen::Matrix3f::Identity();
  turn.topLeftCorner<2, 2>() = own.from_view / scale_of(own.from_view);
  const Eigen::Quaternionf onto_ray(ray.norm() + ray.z(), -ray.y(), ray.x(), 0);
  const Eigen::Matrix3f facing = onto_ray.normalized() * turn * view.view_from_object;
  Vec3 origin = ray * camera.focal.x() * std::sqrt(ray.norm()) / (scale * scale_of(own.from_view));
  if (scene.has_depth()) {
    std::vector<float> ratios;
    for (size_t i = 0; i < std::min<size_t>(view.surface.size(), 20); ++i) {
      const Vec3 point = facing * view.surface.positions.row(i).transpose() + origin;
      if (const float seen = scene.depth().at(camera.project(point)); seen > 0)
        ratios.push_back(1 + (seen - point.z()) / origin.z());
    }
    std::sort(ratios.begin(), ratios.end());
    if (ratios.size() > 8) origin *= std::clamp(ratios[ratios.size() / 2], 0.75f, 1.33f);
  }
  state.pose.linear() = Eigen::Quaterniond(facing.cast<double>()).normalized().toRotationMatrix();
  state.pose.translation() = origin.cast<double>();
  return state;
}

std::vector<int> choose(const OutlineScene& scene, std::vector<OutlinePeak>& peaks, size_t most,
                        const OutlineOptions& options) {
  constexpr float kPerLevel = 0.003f;  // Small blobs of any shape are common.
  const auto rank = [](const OutlinePeak& peak) {
    return peak.response + kPerLevel * float(std::min(peak.level, 12));
  };
  const auto better = [&](const OutlinePeak& a, const OutlinePeak& b) { return rank(a) > rank(b); };
  if (peaks.size() > 6 * most) {
    std::nth_element(peaks.begin(), peaks.begin() + 6 * most, peaks.end(), better);
    peaks.resize(6 * most);
  }
  std::sort(peaks.begin(), peaks.end(), better);
  std::vector<std::pair<OutlinePeak, int>> places;
  std::vector<int> chosen;
  for (const OutlinePeak& peak : peaks) {
    if (chosen.size() == most) break;
    auto place = std::find_if(places.begin(), places.end(), [&](const auto& own) {
      const float size =
          OutlineTemplate::kSize * scene.edges()[std::max(peak.level, own.first.level)].scale;
      return std::abs(peak.level - own.first.level) <= 2 &&
             (peak.position - own.first.position).norm() < 0.5f * size;
    });
    if (place == places.end()) {
      if (int(places.size()) == options.places) continue;
      place = places.insert(place, {peak, 0});
    }
    if (++place->second > options.place_share * float(most)) continue;
    peaks[chosen.size()] = peak;
    chosen.push_back(int(place - places.begin()));
  }
  peaks.resize(chosen.size());
  return chosen;
}

std::vector<OutlineState> around(const OutlineModel& model, const OutlineState& state) {
  constexpr double kTip = 0.35;  // Radians, about the step between templates.
  std::vector<OutlineState> states;
  if (!model.has_mesh) return states;
  const Eigen::Vector3d sight = state.pose.translation().normalized(),
                        side = sight.unitOrthogonal();
  for (int k = 0; k < 14; ++k) {
    const Eigen::Vector3d axis =
        k < 12 ? Eigen::AngleAxisd(k * kPi / 3 + k / 6 * kPi / 6, sight) * side
               : sight * (k % 2 ? 1 : -1);
    states.push_back(state);
    states.back().pose.linear() =
        Eigen::AngleAxisd(k / 6 == 1 ? 2 * kTip : kTip, axis) * state.pose.linear();
  }
  return states;
}

bool is_same(const OutlineModel& model, const OutlineState& a, const OutlineState& b) {
  if (!model.has_mesh && a.viewpoint != b.viewpoint) return false;
  const double norm = a.pose.linear().norm();
  const double size =
      model.has_mesh ? model.radius : model.viewpoint(a.viewpoint).size() * norm / 2;
  const Eigen::Vector3d first = a.pose.translation(), second = b.pose.translation();
  return (a.pose.linear() - b.pose.linear()).norm() < 0.08 * norm &&
         std::abs(first.z() - second.z()) < 0.05 * first.z() &&
         (first - second * first.z() / second.z()).norm() < 0.08 * size;
}

}  // namespace gam
