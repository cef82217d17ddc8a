#include "outline/state.hpp"

namespace gam {

Projected::Projected(const OrientedPoints& points, size_t most, const Pose& pose,
                     const Pinhole& camera) {
  const size_t count = std::min(most, points.size());
  const Eigen::Matrix3f linear = pose.linear().cast<float>();
  const Vec3 origin = pose.translation().cast<float>();
  const auto turned = [&](const Eigen::MatrixX3f& vectors, int row) {
    const auto column = [&](int k) { return linear(row, k) * vectors.col(k).head(count).array(); };
    return Column(column(0) + column(1) + column(2));
  };
  for (int row = 0; row < 3; ++row) {
    lever[row] = turned(points.positions, row);
    normal[row] = turned(points.normals, row);
  }
  depth = lever[2] + origin.z();
  at.x = camera.centre.x() + camera.focal.x() * (lever[0] + origin.x()) / depth;
  at.y = camera.centre.y() + camera.focal.y() * (lever[1] + origin.y()) / depth;
}

Pixels Projected::across(const Pose& pose, bool rigid) const {
  Pixels out{normal[0], normal[1]};
  if (!rigid) {
    // A normal goes by the inverse transpose.
    const Mat2 linear =
        pose.linear().topLeftCorner<2, 2>().cast<float>() / float(pose.linear().norm());
    const Mat2 mend = (linear * linear.transpose()).inverse();
    out = {mend(0, 0) * out.x + mend(0, 1) * out.y, mend(1, 0) * out.x + mend(1, 1) * out.y};
  }
  const Column length = (out.x.square() + out.y.square() + 1e-20f).sqrt();
  return {out.x / length, out.y / length};
}

Column Projected::inside(const OutlineScene& scene) const {
  const Column room =
      at.x.min(at.y).min(float(scene.width() - 1) - at.x).min(float(scene.height() - 1) - at.y);
  return room.max(0.f).min(1.f);
}

Column Projected::depths_at(const OutlineScene& scene, const Pixels& pixels) {
  Column depths(pixels.x.size());
  for (int i = 0; i < depths.size(); ++i) depths[i] = scene.depth().at({pixels.x[i], pixels.y[i]});
  return depths;
}

}  // namespace gam
