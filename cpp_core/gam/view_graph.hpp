#pragma once

#include "base/match.hpp"
#include "image/plane.hpp"

namespace gam {

/// One view's region of a region track. The first region of each track is its coverage region.
struct TrackRegion {
  int track, view;
  Region region;
};

/// An object's geometry: the mask of each view, and the tracks that connect the views (section 4).
class ViewGraph {
 public:
  /// A map from the neighbourhood of a tracked region to another view.
  struct Link {
    int view;
    LocalMap map;
  };

  struct Silhouette {
    Plane<uint8_t> mask;
    Vec2 centre = Vec2::Zero();
    float area = 0;
    float reach = 0;  ///< Of the farthest pixel from the centre.
  };

  /// `tracks` holds each track's regions in a row.
  ViewGraph(std::vector<Plane<uint8_t>> masks, const std::vector<TrackRegion>& tracks);

  int size() const { return int(views_.size()); }
  const Silhouette& silhouette(int view) const { return views_[view].silhouette; }

  /// Links that start near `point`, at most one for each other view.
  const std::vector<Link>& links_at(int view, const Vec2& point) const;

  /// The map from `view` to `other` near `point`, or null if no track says where that is.
  const LocalMap* link(int view, const Vec2& point, int other) const;

  /// Adds a link from `view`, unless that place has one to the same view already.
  void add_link(int view, const Link& link);

 private:
  struct View {
    Silhouette silhouette;
    float pitch = 1;
    Plane<std::vector<Link>> links;
  };

  std::vector<View> views_;
};

}  // namespace gam
