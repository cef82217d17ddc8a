// An object as it looks from one direction: points of its outline, inner edges and surface.
#pragma once

#include "outline/sampler.hpp"
#include "outline/scene.hpp"

namespace gam {

/// In the object's frame. That of a photo has z = 0, and a unit of one photo pixel.
struct OrientedPoints {
  Eigen::MatrixX3f positions, normals;

  size_t size() const { return positions.rows(); }
  bool empty() const { return size() == 0; }
  void resize(size_t count) { positions.resize(count, 3), normals.resize(count, 3); }
};

/// Normals lie across the edge, and point outward.
struct Outline : OrientedPoints {
  Eigen::ArrayXf thickness;  ///< Of the object behind each point.
  /// 1 where the tangent leaves the outline, ahead and behind, so that no edge should go on there.
  Eigen::ArrayX2f ends;
  static constexpr int kSectors = 15;
  std::vector<uint8_t> sectors;  ///< Around the middle.
};

struct SurfacePoints : OrientedPoints {
  Eigen::ArrayX3f tones;
};

struct SurfacePoint {
  Vec3 position;
  Vec3 normal;
  Tone tone;
};

struct Viewpoint {
  Eigen::Matrix3f view_from_object = Eigen::Matrix3f::Identity();
  /// Any leading part of these lists is spread evenly.
  Outline outline;
  OrientedPoints inner;
  SurfacePoints surface;
  float area = 0, length = 0, extent = 0;
  float detail = 1;  ///< Of a photo.
  float metres = 0;  ///< Of a photo's pixel on the object; 0 if unknown.

  /// The side of a square that looks about as large. A thin object counts by its length.
  float size() const { return std::max(std::sqrt(area), extent / 2.4f); }
};

/// A tangent is followed for this share of the size, to see whether an edge runs on.
constexpr float kRunOn = 0.35f;

/// The origin is the middle of the mask, which is written to `centre`.
Viewpoint view_of_photo(const ImageRef& image, const Plane<uint8_t>& mask, Vec2& centre);

/// `samples` lie on the mesh, which is about its origin and fits in `radius`.
Viewpoint view_of_mesh(const Mesh& mesh, const std::vector<SurfacePoint>& samples, float radius,
                       const Vec3& direction);

}  // namespace gam
