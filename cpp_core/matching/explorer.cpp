#include "matching/explorer.hpp"

namespace gam {
namespace {

constexpr float kClaimPitch = 8;

/// A seed is refined in steps of this many keypoint sigmas, from a rough linear map.
constexpr float kSeedStep = 0.9f, kSeedShapeSpread = 0.2f;

/// The step, in keypoint sigmas, up to which a weak growth is tried again with larger regions.
constexpr float kCoarseStep = 0.7f;

}  // namespace

bool verify(const View& view, const Pyramid& frame, Seed& seed, const MatchOptions& options) {
  const float scale = seed.map.scale();
  const float step =
      std::max({kSeedStep * seed.sigma / scale, Pyramid::step(0) / scale, Pyramid::step(0)});
  ModelPatch patch(view, seed.map.from, step);
  if (patch.coverage() < 0.4f) return false;
  const float correlation =
      patch.refine(frame, seed.map, {1, kSeedShapeSpread}, options.seed_start_correlation);
  return correlation > options.seed_correlation &&
         ColourPair(view, frame, seed.map, step).agreement() > options.seed_hue_agreement;
}

bool Explorer::worth_trying(const Seed& seed) const {
  return !claimed(seed.map.to) && !held(seed.view, seed.map);
}

void Explorer::run(Probe& probe) const {
  Seed& seed = probe.seed;
  if (!verify(*model_.views[seed.view], frame_, seed, options_)) return;
  Growth& growth = probe.growth.emplace(start(seed.view, seed.map));
  growth.plant(seed.map);
  probe.unfinished = growth.probe();
  // A blurred frame, or a smooth object, matches only with larger regions.
  const float own_level = Pyramid::level_for(kCoarseStep * seed.sigma / seed.map.scale());
  const int coarser = std::min(int(std::lround(own_level)) - growth.level(), 2);
  if (probe.unfinished || growth.evidence() > options_.fill_evidence || coarser < 1) return;
  Growth coarse = start(seed.view, seed.map, coarser);
  coarse.plant(seed.map);
  probe.unfinished = coarse.probe();
  if (probe.unfinished || coarse.evidence() > growth.evidence()) growth = std::move(coarse);
}

void Explorer::finish(Probe& probe) {
  if (!probe.growth || !worth_trying(probe.seed)) return;
  if (probe.unfinished) probe.growth->explore();
  if (keep(std::move(*probe.growth)) && growths_.back().evidence() > options_.hand_over_evidence) {
    hand_over(growths_.size() - 1, options_.hand_over_views);
  }
}

Growth Explorer::start(int view, const LocalMap& map, int coarser) const {
  const int level = level_for(model_.graph->silhouette(view), map, frame_, options_) + coarser;
  return Growth(*model_.views[view], view, level, frame_, growths_, options_);
}

bool Explorer::keep(Growth growth) {
  if (growth.evidence() < options_.keep_evidence) return false;
  if (growth.evidence() > options_.fill_evidence) growth.fill();
  if (growth.evidence() > options_.claim_evidence) claim(growth);
  growths_.push_back(std::move(growth));
  return true;
}

void Explorer::hand_over(size_t growth_index, int most_views) {
  struct Candidate {
    float support = 0;
    std::vector<std::pair<float, LocalMap>> starts;
  };
  std::vector<Candidate> candidates(model_.views.size());
  const Growth& source = growths_[growth_index];
  for (const Match& match : source.matches()) {
    if (match.weight < 0.1f) continue;
    for (const auto& link : model_.graph->links_at(source.view(), match.map.from)) {
      const LocalMap map = link.map.at(match.map.from).inverse().then(match.map);
      if (!model_.graph->silhouette(link.view).mask.at(map.from) || held(link.view, map)) continue;
      // The less a view is distorted, the nearer it is to the frame's point of view.
      const float support = match.weight / square(tilt_of(map.linear));
      candidates[link.view].support += support;
      candidates[link.view].starts.emplace_back(support, map);
    }
  }
  for (int round = 0; round < most_views; ++round) {
    const auto best = std::max_element(
        candidates.begin(), candidates.end(),
        [](const Candidate& a, const Candidate& b) { return a.support < b.support; });
    if (best->support < options_.hand_over_weight) return;
    best->support = 0;
    auto& starts = best->starts;
    std::stable_sort(starts.begin(), starts.end(),
                     [](const auto& a, const auto& b) { return a.first > b.first; });
    const int view = int(best - candidates.begin());
    Growth growth = start(view, starts[0].second);
    for (size_t i = 0; i < starts.size() && i < 8; ++i) growth.plant(starts[i].second, 1);
    growth.explore();
    keep(std::move(growth));
  }
}

bool Explorer::held(int view, const LocalMap& map) const {
  return std::any_of(growths_.begin(), growths_.end(),
                     [&](const Growth& g) { return g.holds(view, map); });
}

bool Explorer::claimed(const Vec2& point) const { return claims_.at(point / kClaimPitch); }

void Explorer::claim(const Growth& growth) {
  claims_.resize(int(frame_.width() / kClaimPitch) + 2, int(frame_.height() / kClaimPitch) + 2);
  for (const Match& match : growth.matches()) {
    const Vec2 centre = match.map.to / kClaimPitch;
    const Vec2 half = match.map.linear.rowwise().norm() * (1.3f * match.radius / kClaimPitch);
    const Vec2 low = centre - half, high = centre + half;
    for (int y = std::max(0, int(low.y() + 0.5f)); y < claims_.height && y <= high.y() + 0.5f;
         ++y) {
      for (int x = std::max(0, int(low.x() + 0.5f)); x < claims_.width && x <= high.x() + 0.5f;
           ++x) {
        claims_.row(y)[x] = 1;
      }
    }
  }
}

}  // namespace gam
