#include "gam/arbitration.hpp"

namespace gam {
namespace {

/// A place lies on an instance if this share of its GAMs, by size, says so.
constexpr float kVote = 0.35f;

/// A candidate that shows less of its object may be one more side of a better copy.
constexpr float kWhole = 0.6f;

/// The share of a candidate's places that lie where the views of `other` put the object.
float share_within(const Candidate& candidate, const Instance& other, const ViewGraph& graph,
                   const std::vector<Gam>& gams, int grid_width, float margin) {
  // A GAM on one face misplaces the rest of its view, so the GAMs vote by their sizes.
  std::vector<LocalMap> to_views;
  float votes = 0;
  for (int g : other.gams) to_views.push_back(gams[g].overall.inverse()), votes += gams[g].size;
  float within = 0, total = 1e-6f;
  for (const Sample& sample : candidate.samples) {
    Vec2 point = kPitch * Vec2(sample.index % grid_width, sample.index / grid_width);
    const Vec2 inward = other.centre - point;
    point += inward * std::min(1.f, margin * other.reach / (inward.norm() + 1e-3f));
    total += std::abs(sample.evidence);
    float inside = 0;
    for (size_t k = 0; k < to_views.size(); ++k) {
      const Gam& gam = gams[other.gams[k]];
      if (graph.silhouette(gam.view).mask.at(to_views[k](point))) inside += gam.size;
    }
    if (inside > kVote * votes) within += std::abs(sample.evidence);
  }
  return within / total;
}

/// Whether `other` has matches of its own on the part of the model that a GAM shows.
bool shows_too(const Instance& other, const Gam& part, const ObjectMatches& object,
               const std::vector<Gam>& gams) {
  size_t shown = 0;
  for (const LocalMap& map : part.spread) {
    shown += std::any_of(other.gams.begin(), other.gams.end(), [&](int g) {
      const auto there = transfer(*object.graph, {map}, part.view, gams[g].view);
      return !there.empty() &&
             std::any_of(gams[g].members.begin(), gams[g].members.end(), [&](int member) {
               const Match& match = object.matches[member];
               return match.weight > 0 && (match.map.from - there[0].from).norm() < match.radius;
             });
    });
  }
  return 2 * shown > part.spread.size();
}

}  // namespace

void arbitrate(std::vector<Candidate>& candidates, const std::vector<ObjectMatches>& objects,
               const std::vector<std::vector<Gam>>& gams, Plane<int>& owners,
               const GroupOptions& options) {
  std::stable_sort(
      candidates.begin(), candidates.end(),
      [](const Candidate& a, const Candidate& b) { return a.explained > b.explained; });
  for (size_t i = 0; i < candidates.size(); ++i) {
    Instance& instance = candidates[i].instance;
    float own = 0;
    for (const Sample& sample : candidates[i].samples)
      own += owners.pixels[sample.index] ? 0 : sample.evidence;
    bool shadowed = own < options.own_share * instance.evidence;
    for (size_t j = 0; j < i && !shadowed && own >= options.min_evidence / 2; ++j) {
      // A print that the object repeats elsewhere gives a duplicate, on the object itself.
      const Instance& other = candidates[j].instance;
      if (!other.accepted || other.object != instance.object) continue;
      const auto& own_gams = gams[other.object];
      const bool same_side = std::any_of(other.gams.begin(), other.gams.end(), [&](int g) {
        return own_gams[g].view == own_gams[instance.gams[0]].view;
      });
      // A side that was taught only at a slant does not fit the other sides, and stands out of
      // their views. It is a second copy only if the better one shows that side as well.
      const bool face = candidates[i].shown < kWhole &&
                        (!same_side || !shows_too(other, own_gams[instance.gams[0]],
                                                  objects[other.object], own_gams));
      const float share =
          share_within(candidates[i], other, *objects[other.object].graph, gams[other.object],
                       owners.width, face ? options.unseen_side_margin : 0);
      shadowed = own < options.faint_share * other.evidence
                     ? share > options.faint_duplicate_share
                     : share > options.duplicate_share && !same_side;
    }
    instance.evidence = shadowed ? 0 : own;
    instance.accepted = !shadowed && own >= options.min_evidence;
    if (!instance.accepted) continue;
    // Plain regions are too unsure to keep another object out.
    for (const Sample& sample : candidates[i].samples)
      owners.pixels[sample.index] |= sample.evidence != 0;
  }
}

}  // namespace gam
