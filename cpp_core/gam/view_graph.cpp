#include "gam/view_graph.hpp"

#include <stdexcept>

namespace gam {
namespace {

/// Links are kept on a grid with about this many squares on the object.
constexpr float kLinkSquares = 150;

ViewGraph::Silhouette measure(Plane<uint8_t> mask) {
  ViewGraph::Silhouette out;
  const auto each_pixel = [&](const auto& visit) {
    for (int y = 0; y < mask.height; ++y) {
      for (int x = 0; x < mask.width; ++x) {
        if (mask.row(y)[x]) visit(Vec2(x, y));
      }
    }
  };
  Eigen::Vector2d sum(0, 0);
  each_pixel([&](const Vec2& p) { sum += p.cast<double>(), ++out.area; });
  if (out.area == 0) throw std::invalid_argument("a view's mask is empty");
  out.centre = (sum / out.area).cast<float>();
  each_pixel(
      [&](const Vec2& p) { out.reach = std::max(out.reach, (p - out.centre).squaredNorm()); });
  out.reach = std::sqrt(out.reach);
  out.mask = std::move(mask);
  return out;
}

}  // namespace

ViewGraph::ViewGraph(std::vector<Plane<uint8_t>> masks, const std::vector<TrackRegion>& tracks) {
  for (auto& mask : masks) {
    View view{measure(std::move(mask)), 1, {}};
    view.pitch = std::max(4.f, std::sqrt(view.silhouette.area / kLinkSquares));
    view.links.resize(int(view.silhouette.mask.width / view.pitch) + 2,
                      int(view.silhouette.mask.height / view.pitch) + 2);
    views_.push_back(std::move(view));
  }
  for (const TrackRegion& r : tracks) {
    if (r.view < 0 || r.view >= size() || !silhouette(r.view).mask.contains(r.region.centre) ||
        !r.region.axes.allFinite() || !(r.region.axes.determinant() > 1e-3f)) {
      throw std::invalid_argument("a track region lies outside the views");
    }
  }
  // Regions that were matched directly come first; the transitive pairs fill the gaps.
  for (const bool direct : {true, false}) {
    for (size_t first = 0, end = 0; first < tracks.size(); first = end) {
      while (end < tracks.size() && tracks[end].track == tracks[first].track) ++end;
      if (end - first > views_.size()) throw std::invalid_argument("a track repeats a view");
      for (size_t a = first; a < end; ++a) {
        for (size_t b = first; b < end; ++b) {
          if (tracks[a].view == tracks[b].view || (a == first || b == first) != direct) continue;
          add_link(tracks[a].view,
                   {tracks[b].view, map_between(tracks[a].region, tracks[b].region)});
        }
      }
    }
  }
}

void ViewGraph::add_link(int view, const Link& link) {
  const Vec2 place = link.map.from / views_[view].pitch;
  auto& links = views_[view].links.row(int(place.y() + 0.5f))[int(place.x() + 0.5f)];
  if (std::none_of(links.begin(), links.end(),
                   [&](const Link& l) { return l.view == link.view; })) {
    links.push_back(link);
  }
}

const std::vector<ViewGraph::Link>& ViewGraph::links_at(int view, const Vec2& point) const {
  static const std::vector<Link> none;
  const auto& links = views_[view].links;
  const Vec2 place = point / views_[view].pitch;
  return links.contains(place) ? links.row(int(place.y() + 0.5f))[int(place.x() + 0.5f)] : none;
}

const LocalMap* ViewGraph::link(int view, const Vec2& point, int other) const {
  constexpr int kNearestFirst[][2] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}};
  for (const auto& [x, y] : kNearestFirst) {
    for (const Link& link : links_at(view, point + views_[view].pitch * Vec2(x, y))) {
      if (link.view == other) return &link.map;
    }
  }
  return nullptr;
}

}  // namespace gam
