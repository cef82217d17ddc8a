#include "matching/follow.hpp"

namespace gam {
namespace {

constexpr size_t kAnchors = 10;

/// Weaker growths are forgotten, or chance matches would pile up from frame to frame.
constexpr float kMinEvidence = 4;

/// How far from its forecast an anchor is sought, in steps of a patch twice the regions' size.
constexpr int kSearchRings = 12;
constexpr int kMaxSearches = 4;

/// Moves `map` to the best place nearby. The search widens until something fits well.
bool relocate(const View& view, const Pyramid& frame, float step, int rings, LocalMap& map) {
  ModelPatch patch(view, map.from, step);
  const LocalMap forecast = map;
  const float stride = 2 * step * map.scale();
  float best = -1;
  for (int ring = 0; ring <= rings && best < 0.85f; ++ring) {
    for (int y = -ring; y <= ring; ++y) {
      for (int x = -ring; x <= ring; x += std::abs(y) == ring ? 1 : 2 * ring) {
        LocalMap trial = forecast;
        trial.to += stride * Vec2(x, y);
        if (!frame.contains(trial.to)) continue;
        const float correlation = patch.refine(frame, trial, {1.5f, 0.1f}, ring ? 0.55f : 0.2f);
        if (correlation > best) best = correlation, map = trial;
      }
    }
  }
  return best > 0.7f;
}

Growth regrow(const Trail& trail, const Explorer& explorer, int coarser, Vec2& velocity) {
  Growth growth = explorer.start(trail.view, trail.anchors[0], coarser);
  const float step = Pyramid::step(float(growth.level() + 2 - coarser));
  int searches = 0;
  bool found = false;
  for (const LocalMap& anchor : trail.anchors) {
    LocalMap map = anchor;
    map.to += velocity;
    if (growth.holds(trail.view, map)) continue;
    growth.plant(map, 1);
    if (!growth.holds(trail.view, map) && !found && searches++ < kMaxSearches &&
        relocate(*explorer.model().views[trail.view], explorer.frame(), step, kSearchRings, map)) {
      growth.plant(map);
    }
    growth.explore();
    const Match* match = growth.match_at(anchor.from);
    if (!found && match && growth.evidence() > kMinEvidence) {
      found = true;
      velocity = match->map(anchor.from) - anchor.to;
    }
  }
  return growth;
}

}  // namespace

std::vector<Vec2> follow(const std::vector<Trail>& trails, Explorer& explorer) {
  std::vector<Vec2> velocities;
  std::vector<size_t> leaders;
  for (const Trail& trail : trails) {
    const size_t covered = std::count_if(
        trail.anchors.begin(), trail.anchors.end(),
        [&](const LocalMap& anchor) { return explorer.claimed(anchor.to + trail.velocity); });
    if (4 * covered > 3 * trail.anchors.size()) continue;
    Vec2 velocity = trail.velocity;
    Growth growth = regrow(trail, explorer, 0, velocity);
    if (growth.evidence() < trail.evidence / 2) {
      // Fast motion blurs the detail away.
      Growth coarse = regrow(trail, explorer, 2, velocity);
      if (coarse.evidence() > growth.evidence()) growth = std::move(coarse);
    }
    if (!explorer.keep(std::move(growth))) continue;
    if (4 * covered < trail.anchors.size()) leaders.push_back(velocities.size());
    velocities.push_back(velocity);
  }
  // As the object turns, a neighbouring view overtakes the leader and leads in the next frame.
  for (size_t leader : leaders) {
    explorer.hand_over(leader, 1);
    velocities.resize(explorer.growths().size(), Vec2(velocities[leader]));
  }
  return velocities;
}

std::vector<Trail> trails_of(const Explorer& explorer, const std::vector<Vec2>& velocities) {
  std::vector<Trail> trails;
  for (size_t i = 0; i < explorer.growths().size(); ++i) {
    const Growth& growth = explorer.growths()[i];
    if (growth.evidence() < kMinEvidence) continue;
    trails.push_back({growth.view(), growth.evidence(), spread_of(growth.matches(), kAnchors),
                      i < velocities.size() ? velocities[i] : Vec2::Zero()});
  }
  std::stable_sort(trails.begin(), trails.end(),
                   [](const Trail& a, const Trail& b) { return a.evidence > b.evidence; });
  return trails;
}

}  // namespace gam
