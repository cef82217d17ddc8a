#include "linkage/linkage.hpp"

#include "base/solve.hpp"

namespace gam {
namespace {

/// The standard deviations of a step: what no point fixes stays as it is.
constexpr double kStepMetres = 0.01, kStepRadians = 0.06;
constexpr size_t kAnchors = 48, kRoughPoses = 160, kSwept = 40;

Pose motion_of(const Link& link, double position) {
  if (!link.turns) return Pose(Eigen::Translation3d(position * link.direction));
  return Eigen::Translation3d(link.point) * Eigen::AngleAxisd(position, link.direction) *
         Eigen::Translation3d(-link.point);
}

Vec3 centre_of(const Body& body) {
  Vec3 sum = Vec3::Zero();
  const size_t count = std::min<size_t>(body.surfels.size(), 64);
  for (size_t i = 0; i < count; ++i) sum += body.surfels[i].position;
  return sum / float(count);
}

Eigen::Isometry3f frame_of(const Contour& contour) {
  Eigen::Isometry3f frame = Eigen::Isometry3f::Identity();
  frame.linear() << contour.outward, contour.normal.cross(contour.outward), contour.normal;
  frame.translation() = contour.position;
  return frame;
}

struct Scored {
  Eigen::Isometry3f pose;
  float score;
};

void keep_distinct(std::vector<Scored>& all, const Vec3& centre, float metres, float radians,
                   size_t most) {
  std::stable_sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.score > b.score; });
  size_t kept = 0;
  for (size_t i = 0; i < std::min(all.size(), 20 * most) && kept < most; ++i) {
    const auto is_same = [&](const Scored& other) {
      return (other.pose * centre - all[i].pose * centre).norm() < metres &&
             other.pose.linear().cwiseProduct(all[i].pose.linear()).sum() >
                 1 + 2 * std::cos(radians);
    };
    if (std::none_of(all.begin(), all.begin() + kept, is_same)) all[kept++] = all[i];
  }
  all.resize(kept);
}

}  // namespace

std::vector<Pose> Linkage::poses(const LinkageState& state) const {
  std::vector<Pose> all{state.camera_from_object};
  for (size_t n = 0; n < links.size(); ++n)
    all.push_back(all[links[n].parent] * motion_of(links[n], state.positions[n]));
  return all;
}

Eigen::Matrix<double, 6, Eigen::Dynamic> Linkage::jacobian(const std::vector<Pose>& poses,
                                                           int body) const {
  Eigen::Matrix<double, 6, Eigen::Dynamic> columns = Eigen::MatrixXd::Identity(6, 6 + links.size());
  const Eigen::Vector3d origin = poses[body].translation();
  for (int k = 0; k < 3; ++k)
    columns.col(3 + k).head<3>() = Eigen::Vector3d::Unit(k).cross(origin - poses[0].translation());
  for (; body > 0; body = links[body - 1].parent) {
    const Link& link = links[body - 1];
    const Eigen::Vector3d axis = poses[body].linear() * link.direction;
    if (link.turns) {
      columns.col(5 + body) << axis.cross(origin - poses[body] * link.point), axis;
    } else {
      columns.col(5 + body).head<3>() = axis;
    }
  }
  return columns;
}

LinkageFit fit_linkage(const DepthFrame& frame, const Linkage& linkage, LinkageState state,
                       const std::vector<float>& leeways, size_t count, bool any_thickness) {
  const int joints = int(linkage.links.size());
  Eigen::VectorXd steps = Eigen::VectorXd::Constant(6 + joints, kStepRadians);
  steps.head<3>().fill(kStepMetres);
  for (int n = 0; n < joints; ++n) {
    if (!linkage.links[n].turns) steps[6 + n] = kStepMetres;
  }
  LinkageFit fit;
  for (float leeway : leeways) {
    const std::vector<Pose> poses = linkage.poses(state);
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(6 + joints);
    fit.information.setZero(6 + joints, 6 + joints);
    fit.sums.assign(poses.size(), {});
    for (size_t body = 0; body < poses.size(); ++body) {
      SurfaceCue(frame, linkage.bodies[body], count, leeway, any_thickness)
          .linearise(poses[body], fit.sums[body]);
      const auto columns = linkage.jacobian(poses, int(body));
      fit.information += columns.transpose() * fit.sums[body].hessian * columns;
      gradient += columns.transpose() * fit.sums[body].gradient;
    }
    fit.information.diagonal() += (leeway * steps).array().square().inverse().matrix();
    const Eigen::VectorXd change = -solve_symmetric(fit.information, gradient);
    state.camera_from_object = moved(state.camera_from_object, change.head<6>());
    state.positions += change.tail(joints);
    for (size_t body = 0; body < poses.size(); ++body)
      fit.sums[body].gradient +=
          fit.sums[body].hessian * linkage.jacobian(poses, int(body)) * change;
  }
  fit.state = std::move(state);
  return fit;
}

std::pair<LinkageState, float> sweep(const DepthFrame& frame, const Linkage& linkage, int body,
                                     const Pose& pose, Eigen::VectorXd positions) {
  constexpr size_t kPoints = 64;
  constexpr float kLeeway = 2.5f;
  std::vector<Pose> poses(linkage.bodies.size(), pose);
  std::vector<int> placed{body};
  Cover cover(frame);
  const auto score_of = [&](int own, const Pose& at) {
    return rough_score(frame, at.cast<float>(), linkage.bodies[own], kPoints, kLeeway, &cover);
  };
  const auto size_of = [&](int own) {
    return std::sqrt(float(linkage.bodies[own].surfels.size()));
  };
  float total = size_of(body) * score_of(body, pose);
  for (size_t next = 0; next < placed.size(); ++next) {
    if (placed.size() < poses.size())
      cover.add(poses[placed[next]].cast<float>(), linkage.bodies[placed[next]]);
    for (int n = 0; n < int(linkage.links.size()); ++n) {
      const Link& link = linkage.links[n];
      const int near = placed[next], far = link.parent == near ? n + 1 : link.parent;
      if ((link.parent != near && n + 1 != near) || std::count(placed.begin(), placed.end(), far))
        continue;
      const auto pose_at = [&](double position) {
        return poses[near] * motion_of(link, far == n + 1 ? position : -position);
      };
      // It stays where it is unless another position is better.
      float best = score_of(far, pose_at(positions[n])) + 0.02f;
      const int count =
          std::clamp(int((link.high - link.low) / (link.turns ? 0.05 : 0.008)), 1, 130);
      for (int k = 0; k <= count; ++k) {
        const double position = link.low + (link.high - link.low) * k / count;
        if (const float score = score_of(far, pose_at(position)); score > best)
          best = score, positions[n] = position;
      }
      poses[far] = pose_at(positions[n]);
      total += size_of(far) * best;
      placed.push_back(far);
    }
  }
  return {{poses[0], positions}, total};
}

std::vector<LinkageState> search(const DepthFrame& frame, const Linkage& linkage, int body,
                                 const std::vector<Contour>& seen, size_t most) {
  const Body& own = linkage.bodies[body];
  std::vector<Scored> found;
  for (size_t i = 0; i < std::min(kAnchors, own.contours.size()); ++i) {
    const Eigen::Isometry3f back = frame_of(own.contours[i]).inverse();
    for (const Contour& other : seen) {
      // A plain plate would fit at any line of the print on a table.
      if (other.polarity != 0 && other.polarity != own.contours[i].polarity) continue;
      const Eigen::Isometry3f pose = frame_of(other) * back;
      if (const float score = rough_score(frame, pose, own, 24, 5); score > 0.1f)
        found.push_back({pose, score});
    }
  }
  const Vec3 centre = centre_of(own);
  keep_distinct(found, centre, 0.03f, 0.25f, kRoughPoses);

  Linkage alone{{own}, {}};
  for (Scored& one : found) {
    const LinkageState start{one.pose.cast<double>(), {}};
    one.pose = fit_linkage(frame, alone, start, {8, 6, 4, 3, 2}, 64)
                   .state.camera_from_object.cast<float>();
    one.score = rough_score(frame, one.pose, own, 96, 1.5f);
  }
  keep_distinct(found, centre, 0.015f, 0.12f, kSwept);

  Eigen::VectorXd middle(linkage.links.size());
  for (int n = 0; n < middle.size(); ++n)
    middle[n] = (linkage.links[n].low + linkage.links[n].high) / 2;
  std::vector<std::pair<LinkageState, float>> swept;
  for (const Scored& one : found) {
    // Single precision has left the rotation a little off.
    Pose pose = one.pose.cast<double>();
    pose.linear() = Eigen::Quaterniond(pose.linear()).normalized().toRotationMatrix();
    swept.push_back(sweep(frame, linkage, body, pose, middle));
  }
  std::stable_sort(swept.begin(), swept.end(),
                   [](auto& a, auto& b) { return a.second > b.second; });
  std::vector<LinkageState> states;
  for (size_t i = 0; i < std::min(most, swept.size()); ++i) states.push_back(swept[i].first);
  return states;
}

}  // namespace gam
