#pragma once

#include <mutex>

#include "outline/viewpoint.hpp"

namespace gam {

/// A viewpoint at one turn and stretch, in pixels of the level on which it is searched.
struct OutlineTemplate {
  static constexpr float kSize = 24;
  static constexpr int kMaxReach = 16;

  /// In steps of two pixels.
  struct Point {
    int8_t x, y;
    uint8_t direction;
  };

  int viewpoint;
  Mat2 from_view;  ///< From the viewpoint's x and y.
  Vec2 origin;     ///< Where the object's origin lies.
  std::array<Point, kTemplatePoints> points;
};

/// All that is needed to find one object by its outline.
class OutlineModel {
 public:
  /// Templates are made for the directions of sight that are `searched`.
  OutlineModel(Mesh mesh, std::vector<SurfacePoint> samples, const std::vector<Vec3>& searched,
               Workers& workers);
  OutlineModel(std::vector<Viewpoint> photos, const std::vector<bool>& searched);

  size_t viewpoints() const { return viewpoints_.size(); }
  /// That of a mesh is rendered when it is first needed.
  const Viewpoint& viewpoint(int index) const;
  /// The viewpoint that looks most nearly along a direction in the object's frame.
  int nearest_viewpoint(const Vec3& direction, int start = 0) const;

  const bool has_mesh;
  float radius = 0;
  std::vector<Vec2> centres;  ///< Of photos: the pixel that is a viewpoint's origin.
  ColourHistogram colours, greys;
  float colour_prior = 0;  ///< That a pixel is the object's, before its colour is seen.
  /// Each run of `group_size` templates has about one orientation, and gives one start at a place.
  std::vector<OutlineTemplate> templates;
  const size_t group_size;
  float least_metres = 0, most_metres = 0;  ///< Of the templates' sizes; 0 if not known.
  float fill = 0;                           ///< The mean of their areas, in squares of their sizes.

 private:
  void find_extremes();

  Mesh mesh_;
  std::vector<SurfacePoint> samples_;
  mutable std::vector<Viewpoint> viewpoints_;
  mutable std::vector<std::once_flag> rendered_;
};

/// Evenly spread over the sphere, from one pole to the other.
std::vector<Vec3> sphere_directions(int count);

}  // namespace gam
