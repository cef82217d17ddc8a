#include <gtest/gtest.h>

#include "linkage/linkage.hpp"
#include "scenes.hpp"

namespace gam::test {
namespace {

/// A square plate that faces the camera, with contours along its rim.
Body plate(float left, std::mt19937& random) {
  Body body;
  const Vec3 normal(0, 0, -1), middle(left + 0.05f, 0, 0);
  for (int i = 0; i < 400; ++i) {
    const float u = uniform(random, -0.05f, 0.05f), v = uniform(random, -0.05f, 0.05f);
    const Vec3 outward = (i % 2 ? 1.f : -1.f) * Vec3::Unit(i / 2 % 2);
    body.surfels.push_back({middle + Vec3(u, v, 0), normal, Vec3::Constant(-1)});
    body.contours.push_back(
        {middle + 0.05f * outward + u * normal.cross(outward), normal, outward, 0, 0});
  }
  return body;
}

Linkage book() {
  std::mt19937 random(1);
  return {{plate(-0.1f, random), plate(0, random)}, {{0, true, {0, 0, 0}, {0, 1, 0}, -0.2, 1.2}}};
}

DepthFrame frame_of(const Linkage& linkage, const LinkageState& state) {
  DepthFrame frame{{{300, 300}, {160, 120}}, {320, 240}, {320, 240}};
  const std::vector<Pose> poses = linkage.poses(state);
  for (int y = 0; y < 240; ++y) {
    for (int x = 0; x < 320; ++x) {
      frame.depth.row(y)[x] = 1, frame.colour.row(y)[x].fill(30);
      for (int n = 0; n < 2; ++n) {
        const Eigen::Vector3d from = poses[n].inverse().translation(),
                              ray = poses[n].linear().transpose() *
                                    Eigen::Vector3d((x - 160) / 300.0, (y - 120) / 300.0, 1);
        const double depth = -from.z() / ray.z();
        const Eigen::Vector3d hit = from + depth * ray - Eigen::Vector3d(0.1 * n - 0.05, 0, 0);
        if (hit.cwiseAbs().maxCoeff() < 0.05)
          frame.depth.row(y)[x] = float(depth), frame.colour.row(y)[x].fill(uint8_t(120 + 80 * n));
      }
    }
  }
  return frame;
}

LinkageState opened(double angle) {
  return {Eigen::Translation3d(0.02, 0, 0.5) *
              Eigen::AngleAxisd(0.3, Eigen::Vector3d(1, -1, 1).normalized()),
          Eigen::VectorXd::Constant(1, angle)};
}

TEST(Linkages, TheJacobianIsTheDifferenceQuotient) {
  Linkage chain = book();
  chain.bodies.push_back(chain.bodies[1]);
  chain.links.push_back({1, false, {0.1, 0, 0}, {0.6, 0, 0.8}, 0, 1});
  LinkageState state{opened(0).camera_from_object, Eigen::Vector2d(0.7, 0.05)};
  const std::vector<Pose> poses = chain.poses(state);
  for (int n = 0; n < 2; ++n) {
    LinkageState next = state;
    next.positions[n] += 1e-6;
    const Pose expected = moved(poses[2], 1e-6 * chain.jacobian(poses, 2).col(6 + n));
    EXPECT_LT((chain.poses(next)[2].matrix() - expected.matrix()).norm(), 1e-9);
  }
}

TEST(Linkages, AreFoundFromOneBodyAtAnyPositionOfTheJoint) {
  const Linkage linkage = book();
  for (double angle : {0.3, 0.8}) {
    const LinkageState truth = opened(angle);
    const DepthFrame frame = frame_of(linkage, truth);
    const Eigen::Isometry3f pose = truth.camera_from_object.cast<float>();
    const Contour& own = linkage.bodies[0].contours[0];
    const Contour seen{pose * own.position, pose.linear() * own.normal, pose.linear() * own.outward,
                       0, 0};
    const auto starts = search(frame, linkage, 0, {seen}, 1);
    ASSERT_EQ(starts.size(), 1u);
    const LinkageState found = fit_linkage(frame, linkage, starts[0], {3, 2, 1, 1}, 400).state;
    EXPECT_NEAR(found.positions[0], angle, 0.01);
    EXPECT_LT(
        (found.camera_from_object.translation() - truth.camera_from_object.translation()).norm(),
        0.002);
  }
}

}  // namespace
}  // namespace gam::test
