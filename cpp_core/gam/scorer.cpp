#include "gam/scorer.hpp"

#include <numeric>

#include "base/tune.hpp"
#include "gam/configuration.hpp"
#include "gam/footprint.hpp"

namespace gam {
namespace {

/// Frame pixels between the points at which evidence is compared.
constexpr float kPitch = 4;

struct Place {
  int index = 0;         // In the grid.
  float evidence = 0, best = 0;
  float similarity = 0;
};

struct Candidate {
  Instance instance;
  std::vector<Place> places;
  float merit = 0;
  float shown = 0;  // The share of the object that matched.
};

/// The best configuration, then the best of the remaining GAMs, and so on.
std::vector<Instance> configurations(const ViewGraph& graph, const std::vector<Gam>& gams) {
  std::vector<int> left;
  for (size_t i = 0; i < gams.size() && gams[i].size > TUNE(MINGAM, 0.5); ++i) left.push_back(int(i));
  Eigen::MatrixXf known = Eigen::MatrixXf::Constant(left.size(), left.size(), NAN);
  std::vector<Instance> found;
  while (!left.empty()) {
    const int n = std::min(int(left.size()), kMaxGams);
    Eigen::VectorXf sizes(n);
    Eigen::MatrixXf pairs = Eigen::MatrixXf::Zero(n, n);
    for (int i = 0; i < n; ++i) {
      sizes[i] = gams[left[i]].size;
      for (int j = 0; j < i; ++j) {
        float& value = known(left[i], left[j]);
        if (std::isnan(value)) value = compatibility(graph, gams[left[j]], gams[left[i]]);
        pairs(i, j) = pairs(j, i) = value;
      }
    }
    const ConfigurationScore score(sizes, pairs);
    const Configuration best = score.maximise();
    Instance instance;
    instance.score = float(score(best));
    for (int i = n - 1; i >= 0; --i) {
      if (!(best >> i & 1)) continue;
      instance.gams.insert(instance.gams.begin(), left[i]);
      left.erase(left.begin() + i);
    }
    found.push_back(std::move(instance));
  }
  return found;
}

/// Spreads a configuration's evidence over the frame. `slots` is all zero before and after.
Candidate measure(Instance instance, const ObjectMatches& object, const std::vector<Gam>& gams, Plane<int>& slots) {
  Candidate out;
  float total = 0, expected = 0;
  for (int g : instance.gams) {
    const Gam& gam = gams[g];
    const auto& silhouette = object.graph->silhouette(gam.view);
    const float trust = square(gam.size);
    total += trust;
    instance.centre += trust * gam.overall(silhouette.centre);
    instance.reach += trust * gam.overall.scale() * silhouette.reach;
    expected += trust * square(gam.overall.scale() / kPitch) * silhouette.area;
    // Small GAMs are often chance, large ones hardly ever.
    const float belief = ramp(gam.size, TUNE(B0, 0), TUNE(B1, 3));
    for (int member : gam.members) {
      const Match& match = object.matches[member];
      const float density = belief * match.weight * square(kPitch / (2 * match.radius * match.map.scale()));
      over_region(match, 1, slots, kPitch, [&](int x, int y, const Vec2&) {
        int& slot = slots.row(y)[x];
        if (!slot) out.places.push_back({y * slots.width + x, 0, density, 0}), slot = int(out.places.size());
        Place& place = out.places[slot - 1];
        place.evidence += density;
        place.best = std::max(place.best, density);
        place.similarity = std::max(place.similarity, match.similarity);
      });
    }
  }
  instance.centre /= total, instance.reach /= total, expected /= total;
  float explained = 0;
  for (Place& place : out.places) {
    slots.pixels[place.index] = 0;
    explained += place.similarity;
  }
  // What should be visible and did not match counts against an object.
  const float shown = std::min(1.f, out.places.size() / std::min(expected, float(slots.pixels.size())));
  out.shown = shown;
  out.merit = explained * std::pow(shown, 0.25f);
  for (Place& place : out.places) {
    // Other views that match the same place confirm it, but are no independent witnesses.
    const float confirmed = std::min(place.evidence - place.best, TUNE(EXTRAMAX, 1.5) * std::abs(place.best));
    place.evidence = (place.best + TUNE(EXTRA, 0.15) * confirmed) * (TUNE(SH0, 0.5) + TUNE(SH1, 1.5) * shown);
    instance.evidence += place.evidence;
  }
  out.instance = std::move(instance);
  return out;
}

/// The share of a candidate's places that lie where the views of `other` put the object.
float share_within(const Candidate& candidate, const Instance& other, const ViewGraph& graph,
                   const std::vector<Gam>& gams, int grid_width, float margin) {
  // A GAM on one face misplaces the rest of its view, so the GAMs vote by their sizes.
  std::vector<LocalMap> to_views;
  float votes = 0;
  for (int g : other.gams) to_views.push_back(gams[g].overall.inverse()), votes += gams[g].size;
  float within = 0, total = 1e-6f;
  for (const Place& place : candidate.places) {
    Vec2 point = kPitch * Vec2(place.index % grid_width, place.index / grid_width);
    const Vec2 inward = other.centre - point;
    point += inward * std::min(1.f, margin * other.reach / (inward.norm() + 1e-3f));
    total += std::abs(place.evidence);
    float inside = 0;
    for (size_t k = 0; k < to_views.size(); ++k) {
      const Gam& gam = gams[other.gams[k]];
      if (graph.silhouette(gam.view).mask.at(to_views[k](point))) inside += gam.size;
    }
    if (inside > TUNE(EVOTE, 0.35) * votes) within += std::abs(place.evidence);
  }
  return within / total;
}

/// One place in the frame belongs to one instance: the one that explains it best.
void arbitrate(std::vector<Candidate>& candidates, const std::vector<ObjectMatches>& objects,
               const std::vector<std::vector<Gam>>& gams, Plane<int>& owners, float min_evidence) {
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.merit > b.merit; });
  for (size_t i = 0; i < candidates.size(); ++i) {
    Instance& instance = candidates[i].instance;
    float own = 0;
    for (const Place& place : candidates[i].places) own += owners.pixels[place.index] ? 0 : place.evidence;
    bool shadowed = own < TUNE(OWN, 0.5) * instance.evidence;
    for (size_t j = 0; j < i && !shadowed && own >= min_evidence / 2; ++j) {
      // A print that the object repeats elsewhere gives an echo of it, on the object itself.
      const Instance& other = candidates[j].instance;
      if (!other.accepted || other.object != instance.object) continue;
      const auto& own_gams = gams[other.object];
      const bool same_side = std::any_of(other.gams.begin(), other.gams.end(), [&](int g) {
        return own_gams[g].view == own_gams[instance.gams[0]].view;
      });
      const float share = share_within(candidates[i], other, *objects[other.object].graph, gams[other.object], owners.width, !same_side && candidates[i].shown < TUNE(ESHOWN, 0.6) ? TUNE(EMARGIN, 0.2) : 0);
      shadowed = own < TUNE(ECHO, 0.25) * other.evidence ? share > TUNE(ESHARE, 0.55) : share > TUNE(ESHARE2, 0.7) && !same_side;
    }
    instance.evidence = shadowed ? 0 : own;
    instance.accepted = !shadowed && own >= min_evidence;
    if (!instance.accepted) continue;
    // Plain regions are too unsure to keep another object out.
    for (const Place& place : candidates[i].places) owners.pixels[place.index] |= place.evidence != 0;
  }
}

}  // namespace

FrameScores score(const std::vector<ObjectMatches>& objects, int width, int height, float min_evidence) {
  FrameScores out;
  Stopwatch watch(out.stats);
  for (const auto& object : objects) {
    out.gams.push_back(build_gams(*object.graph, object.matches, float(std::max(width, height))));
    out.stats.counts["gams"] += long(out.gams.back().size());
  }
  watch.lap("grouping");
  Plane<int> grid(int(width / kPitch) + 1, int(height / kPitch) + 1);
  std::vector<Candidate> candidates;
  for (size_t i = 0; i < objects.size(); ++i) {
    for (Instance& instance : configurations(*objects[i].graph, out.gams[i])) {
      instance.object = int(i);
      candidates.push_back(measure(std::move(instance), objects[i], out.gams[i], grid));
    }
  }
  arbitrate(candidates, objects, out.gams, grid, min_evidence);
  for (Candidate& candidate : candidates) out.instances.push_back(std::move(candidate.instance));
  watch.lap("configurations");
  return out;
}

void paint(const ObjectMatches& object, Plane<uint8_t>& mask) {
  for (const Match& match : object.matches) {
    const auto& silhouette = object.graph->silhouette(match.view).mask;
    over_region(match, TUNE(PAINT, 2.2), mask, 1, [&](int x, int y, const Vec2& point) {
      // A region reaches farther only to close the gap to the object's rim.
      const Vec2 offset = point - match.map.from;
      const float out = offset.cwiseAbs().maxCoeff() / match.radius;
      if (!mask.row(y)[x] && silhouette.at(point) &&
          (out < TUNE(PAINT0, 1.3) || !silhouette.at(match.map.from + offset * (TUNE(PAINT, 2.2) / out)))) {
        mask.row(y)[x] = 255;
      }
    });
  }
}

}  // namespace gam
