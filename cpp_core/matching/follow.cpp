#include "matching/follow.hpp"

namespace gam {
namespace {

constexpr size_t kAnchors = 10;

/// How far from its prediction an anchor is sought, in steps of a patch twice the regions' size.
constexpr int kSearchRings = 12;
constexpr int kMaxSearches = 4;

/// Moves `map` to the best place nearby. The search widens until something fits well.
bool relocate(const View& view, const Pyramid& frame, float step, int rings, LocalMap& map) {
  ModelPatch patch(view, map.from, step);
  const LocalMap prediction = map;
  const float stride = 2 * step * map.scale();
  float best = -1;
  for (int ring = 0; ring <= rings && best < 0.85f; ++ring) {
    for (int y = -ring; y <= ring; ++y) {
      for (int x = -ring; x <= ring; x += std::abs(y) == ring ? 1 : 2 * ring) {
        LocalMap trial = prediction;
        trial.to += stride * Vec2(x, y);
        if (!frame.contains(trial.to)) continue;
        const float correlation = patch.refine(frame, trial, {1.5f, 0.1f}, ring ? 0.55f : 0.2f);
        if (correlation > best) best = correlation, map = trial;
      }
    }
  }
  return best > 0.7f;
}

Growth regrow(const TrackedView& last, const Explorer& explorer, int coarser, Vec2& velocity) {
  Growth growth = explorer.start(last.view, last.anchors[0], coarser);
  const float step = Pyramid::step(float(growth.level() + 2 - coarser));
  int searches = 0;
  bool found = false;
  for (const LocalMap& anchor : last.anchors) {
    LocalMap map = anchor;
    map.to += velocity;
    if (growth.holds(last.view, map)) continue;
    growth.plant(map, 1);
    if (!growth.holds(last.view, map) && !found && searches++ < kMaxSearches &&
        relocate(*explorer.model().views[last.view], explorer.frame(), step, kSearchRings, map)) {
      growth.plant(map);
    }
    growth.explore();
    const Match* match = growth.match_at(anchor.from);
    if (!found && match && growth.evidence() > explorer.options().track_evidence) {
      found = true;
      velocity = match->map(anchor.from) - anchor.to;
    }
  }
  return growth;
}

}  // namespace

std::vector<Vec2> follow(const std::vector<TrackedView>& tracked, Explorer& explorer) {
  std::vector<Vec2> velocities;
  std::vector<size_t> leaders;
  for (const TrackedView& last : tracked) {
    const size_t covered = std::count_if(
        last.anchors.begin(), last.anchors.end(),
        [&](const LocalMap& anchor) { return explorer.claimed(anchor.to + last.velocity); });
    if (4 * covered > 3 * last.anchors.size()) continue;
    Vec2 velocity = last.velocity;
    Growth growth = regrow(last, explorer, 0, velocity);
    if (growth.evidence() < last.evidence / 2) {
      // Fast motion blurs the detail away.
      Growth coarse = regrow(last, explorer, 2, velocity);
      if (coarse.evidence() > growth.evidence()) growth = std::move(coarse);
    }
    if (!explorer.keep(std::move(growth))) continue;
    if (4 * covered < last.anchors.size()) leaders.push_back(velocities.size());
    velocities.push_back(velocity);
  }
  // As the object turns, a neighbouring view overtakes the leader and leads in the next frame.
  for (size_t leader : leaders) {
    explorer.hand_over(leader, 1);
    velocities.resize(explorer.growths().size(), Vec2(velocities[leader]));
  }
  return velocities;
}

std::vector<TrackedView> tracked_views_of(const Explorer& explorer,
                                          const std::vector<Vec2>& velocities) {
  std::vector<TrackedView> tracked;
  for (size_t i = 0; i < explorer.growths().size(); ++i) {
    const Growth& growth = explorer.growths()[i];
    if (growth.evidence() < explorer.options().track_evidence) continue;
    tracked.push_back({growth.view(), growth.evidence(), spread_of(growth.matches(), kAnchors),
                       i < velocities.size() ? velocities[i] : Vec2::Zero()});
  }
  std::stable_sort(tracked.begin(), tracked.end(), [](const TrackedView& a, const TrackedView& b) {
    return a.evidence > b.evidence;
  });
  return tracked;
}

}  // namespace gam
