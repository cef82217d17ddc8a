#pragma once

#include <complex>

#include "fit/cue.hpp"
#include "outline/model.hpp"

namespace gam {

/// Where an object is. For a photo, which has no depth, the pose is an affine map onto z = 1.
struct OutlineState {
  Pose pose = Pose::Identity();
  int viewpoint = 0;
};

/// The first points of a list, under a state.
struct Projected {
  Projected(const OrientedPoints& points, size_t most, const Pose& pose, const Pinhole& camera);

  Eigen::Index size() const { return depth.size(); }
  /// The normals as directions of the image.
  Pixels across(const Pose& pose, bool rigid) const;
  /// 1 for the points in the frame.
  Column inside(const OutlineScene& scene) const;
  /// The measured depth at some pixels, or 0.
  static Column depths_at(const OutlineScene& scene, const Pixels& pixels);

  Column lever[3];  ///< From the object's origin, along the camera's axes.
  Column normal[3];
  Column depth;
  Pixels at;
};

/// Pixels for one unit of the object.
inline float pixels_per_unit(const Pose& pose, bool rigid, const Pinhole& camera) {
  return camera.focal.x() *
         float(rigid ? 1 / pose.translation().z()
                     : std::sqrt(std::abs(pose.linear().topLeftCorner<2, 2>().determinant())));
}

/// An affine map's two stretches.
inline Eigen::Vector2d stretch_of(const Pose& pose) {
  const auto m = pose.linear();
  const auto ratio = std::complex(m(0, 0) - m(1, 1), m(1, 0) + m(0, 1)) /
                     std::complex(m(0, 0) + m(1, 1), m(0, 1) - m(1, 0));
  return {ratio.real(), ratio.imag()};
}

/// What is measured this much nearer than a mesh's surface is something else, in front of it.
inline float clearance(float radius, float depth) { return 0.12f * radius + 0.008f * depth; }

/// All that one object is compared with.
struct Evidence {
  const OutlineModel& model;
  const OutlineScene& scene;
  const ColourMap& colours;
  bool coloured;  ///< Whether the colour map says anything.
};

}  // namespace gam
