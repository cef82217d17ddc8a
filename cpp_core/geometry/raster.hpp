#pragma once

#include <Eigen/Geometry>

#include "image/plane.hpp"

namespace gam {

using Vec3 = Eigen::Vector3f;

/// A camera without distortion.
struct Pinhole {
  Vec2 focal = Vec2::Ones();
  Vec2 centre = Vec2::Zero();

  Vec2 project(const Vec3& point) const {
    return centre + focal.cwiseProduct(point.head<2>()) / point.z();
  }
  /// The point at depth 1 behind a pixel.
  Vec3 ray(const Vec2& pixel) const { return (pixel - centre).cwiseQuotient(focal).homogeneous(); }
};

struct Mesh {
  std::vector<Vec3> vertices;
  std::vector<Eigen::Vector3i> faces;
};

struct Raster {
  Plane<float> depth;  ///< 0 where there is nothing.
  Plane<int> face;
};

/// Draws both sides of every face, so that open and badly wound meshes work. `out` keeps its size.
void rasterise(const Mesh& mesh, const Eigen::Isometry3f& camera_from_object, const Pinhole& camera,
               Raster& out);

}  // namespace gam
