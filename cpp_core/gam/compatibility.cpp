#include "gam/compatibility.hpp"

#include <map>

#include "gam/group.hpp"

namespace gam {
namespace {

/// So many regions stand for a GAM, which bounds the cubic cost of counting triples.
constexpr size_t kSpread = 14;

/// Unconnected GAMs conflict if they put the centre this share of the radius apart, or differ this
/// much in scale.
constexpr float kApart = 0.6f, kScaleRatio = 1.7f;

Gam summarise(const ViewGraph& graph, const Matches& matches, std::vector<int> members) {
  Matches own;
  for (int i : members) own.push_back(matches[i]);
  Gam gam{own[0].view, {}, 0, spread_of(own, kSpread), {}, {}};
  for (int i : members) {
    gam.size += matches[i].weight;
    gam.overall.from += matches[i].map.from / float(members.size());
    gam.overall.to += matches[i].map.to / float(members.size());
  }
  // Least squares over whole regions, so that a single row of them still fixes the map.
  Mat2 from = Mat2::Zero(), to = Mat2::Zero();
  for (int i : members) {
    const Match& m = matches[i];
    const Vec2 d = m.map.from - gam.overall.from;
    from += d * d.transpose() + square(m.radius) * Mat2::Identity();
    to += (m.map.to - gam.overall.to) * d.transpose() + square(m.radius) * m.map.linear;
  }
  gam.overall.linear = to * from.inverse();
  if (!(gam.overall.linear.determinant() > 0)) gam.overall.linear = gam.spread[0].linear;
  gam.shown.resize(graph.size());
  for (const LocalMap& map : gam.spread) {
    for (const auto& link : graph.links_at(gam.view, map.from))
      gam.shown[link.view] += 1.f / gam.spread.size();
  }
  gam.shown[gam.view] = 1;
  gam.members = std::move(members);
  return gam;
}

float cross(const Vec2& a, const Vec2& b) { return a.x() * b.y() - a.y() * b.x(); }

/// Sidedness cannot tell two copies side by side from one stretched object; distances can. This
/// is the median error of predicting each region from the nearest of the other set, in parts of
/// what bending and depth could explain.
float stretch(const std::vector<LocalMap>& a, const std::vector<LocalMap>& b, float reach,
              const GroupOptions& options) {
  std::vector<float> errors;
  for (const LocalMap& p : b) {
    const LocalMap& q =
        *std::min_element(a.begin(), a.end(), [&](const LocalMap& x, const LocalMap& y) {
          return (x.from - p.from).squaredNorm() < (y.from - p.from).squaredNorm();
        });
    // The way from q to p may cross a fold anywhere, with q's map before it and p's behind.
    const Vec2 way = p.from - q.from, fold = (q.linear - p.linear) * way;
    const Vec2 miss = p.to - q.to - p.linear * way;
    const float share = std::clamp(miss.dot(fold) / (fold.squaredNorm() + 1e-6f), 0.f, 1.f);
    const float error = (miss - share * fold).norm() / std::sqrt(p.scale() * q.scale());
    errors.push_back(error / (options.bending * way.norm() + options.link_error * reach));
  }
  std::nth_element(errors.begin(), errors.begin() + errors.size() / 2, errors.end());
  return errors[errors.size() / 2];
}

float in_common_view(const std::vector<LocalMap>& a, const std::vector<LocalMap>& b, float reach,
                     const GroupOptions& options) {
  const float kept = options.use_sidedness ? sidedness(a, b, options) : 1;
  const float sides =
      ramp(kept, options.neutral_sidedness, 1) - ramp(kept, options.neutral_sidedness, 0.6f);
  if (!options.use_distances) return sides;
  const float error = std::min(stretch(a, b, reach, options), stretch(b, a, reach, options));
  return std::min(sides, 1 - 2 * ramp(error, 0.5f, 1.5f));
}

/// Without a common view, only the object's extent can speak, and only against a pair.
float unconnected(const ViewGraph& graph, const Gam& a, const Gam& b) {
  const auto unforeshortened = [](const Gam& g) {
    return g.overall.scale() * std::sqrt(tilt_of(g.overall.linear));
  };
  const auto &first = graph.silhouette(a.view), &second = graph.silhouette(b.view);
  const float reach_a = first.reach * unforeshortened(a),
              reach_b = second.reach * unforeshortened(b);
  const float apart = (a.overall(first.centre) - b.overall(second.centre)).norm();
  const float reach = std::max(reach_a, reach_b);
  return apart > kApart * reach || reach > kScaleRatio * std::min(reach_a, reach_b) ? -1.f : 0.f;
}

}  // namespace

std::vector<Gam> build_gams(const ViewGraph& graph, const Matches& matches, float frame_size,
                            const GroupOptions& options) {
  std::map<int, std::vector<int>> by_view;
  for (size_t i = 0; i < matches.size(); ++i) by_view[matches[i].view].push_back(int(i));
  std::vector<Gam> gams;
  for (const auto& [view, ids] : by_view) {
    Matches own;
    float radius = 0;
    for (int id : ids) {
      own.push_back(matches[id]);
      radius += matches[id].radius * (1 + matches[id].map.scale()) / 2 / float(ids.size());
    }
    // The paper's threshold alone would join small copies that touch.
    for (auto& members :
         group(own, std::min(frame_size / 15, options.gam_threshold_radii * radius))) {
      for (int& member : members) member = ids[member];
      gams.push_back(summarise(graph, matches, std::move(members)));
    }
  }
  std::stable_sort(gams.begin(), gams.end(),
                   [](const Gam& a, const Gam& b) { return a.size > b.size; });
  return gams;
}

std::vector<LocalMap> transfer(const ViewGraph& graph, const std::vector<LocalMap>& maps, int from,
                               int to) {
  if (from == to) return maps;
  std::vector<LocalMap> moved;
  for (const LocalMap& map : maps) {
    if (const LocalMap* link = graph.link(from, map.from, to)) {
      moved.push_back(link->at(map.from).inverse().then(map));
    }
  }
  return moved;
}

float sidedness(const std::vector<LocalMap>& a, const std::vector<LocalMap>& b,
                const GroupOptions& options) {
  int kept = 0, total = 0;
  const auto count = [&](const std::vector<LocalMap>& ones, const std::vector<LocalMap>& pairs) {
    for (size_t i = 0; i < pairs.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        const LocalMap &p = pairs[i], &q = pairs[j];
        const Vec2 from = q.from - p.from, to = q.to - p.to;
        // Regions lie on a grid, so many triples are collinear and have no side.
        const float collinear = 0.05f * from.squaredNorm();
        for (const LocalMap& one : ones) {
          const float side = cross(from, one.from - p.from);
          const bool counts = std::abs(side) > collinear;
          total += counts;
          kept += counts & (side * cross(to, one.to - p.to) > 0);
        }
      }
    }
  };
  count(a, b), count(b, a);
  return total ? float(kept) / float(total) : options.neutral_sidedness;
}

float compatibility(const ViewGraph& graph, const Gam& a, const Gam& b,
                    const GroupOptions& options) {
  if (a.view == b.view)
    return in_common_view(a.spread, b.spread, graph.silhouette(a.view).reach, options);
  // The paper compares in either GAM's view. Two faces of a box may only meet in a third.
  int common = -1;
  float most = options.common_view_share;
  for (int view = 0; view < graph.size(); ++view) {
    const float shown =
        std::min(a.shown[view], b.shown[view]) + 0.1f * (view == a.view || view == b.view);
    if (shown > most) most = shown, common = view;
  }
  if (common < 0) return unconnected(graph, a, b);
  return in_common_view(transfer(graph, a.spread, a.view, common),
                        transfer(graph, b.spread, b.view, common), graph.silhouette(common).reach,
                        options);
}

}  // namespace gam
