#include "gam/scorer.hpp"

#include <numeric>

#include "gam/arbitration.hpp"
#include "gam/configuration.hpp"
#include "gam/footprint.hpp"

namespace gam {
namespace {

/// Enough for hundreds of copies. It bounds the table of compatibilities.
constexpr size_t kMostGams = 1024;

/// Smaller GAMs are ignored. Up to the second size they are often chance, and count in part.
constexpr float kLeastGam = 0.5f, kSureGam = 3;

/// Other views that match a place confirm it, but are no independent witnesses: they add this share
/// of up to so many views.
constexpr float kConfirmation = 0.15f, kMaxConfirming = 1.5f;

/// Evidence is scaled by this base, plus this much for the share of the object that matched.
constexpr float kShownBase = 0.5f, kShownGain = 1.5f;

/// Regions are painted this much larger than their pitch; the second only towards the rim.
constexpr float kPaintedInside = 1.3f, kPaintedToRim = 2.2f;

/// The best configuration, then the best of the remaining GAMs, and so on.
std::vector<Instance> configurations(const ViewGraph& graph, const std::vector<Gam>& gams) {
  std::vector<int> left;
  for (size_t i = 0; i < std::min(gams.size(), kMostGams) && gams[i].size > kLeastGam; ++i)
    left.push_back(int(i));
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
Candidate measure(Instance instance, const ObjectMatches& object, const std::vector<Gam>& gams,
                  Plane<int>& slots) {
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
    const float belief = ramp(gam.size, 0, kSureGam);
    for (int member : gam.members) {
      const Match& match = object.matches[member];
      const float density =
          belief * match.weight * square(kPitch / (2 * match.radius * match.map.scale()));
      over_region(match, 1, slots, kPitch, [&](int x, int y, const Vec2&) {
        int& slot = slots.row(y)[x];
        if (!slot)
          out.places.push_back({y * slots.width + x, 0, density, 0}), slot = int(out.places.size());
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
  const float shown =
      std::min(1.f, out.places.size() / std::min(expected, float(slots.pixels.size())));
  out.shown = shown;
  out.merit = explained * std::pow(shown, 0.25f);
  for (Place& place : out.places) {
    const float confirmed =
        std::min(place.evidence - place.best, kMaxConfirming * std::abs(place.best));
    place.evidence = (place.best + kConfirmation * confirmed) * (kShownBase + kShownGain * shown);
    instance.evidence += place.evidence;
  }
  out.instance = std::move(instance);
  return out;
}

}  // namespace

FrameScores score(const std::vector<ObjectMatches>& objects, int width, int height,
                  float min_evidence) {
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
    over_region(match, kPaintedToRim, mask, 1, [&](int x, int y, const Vec2& point) {
      // A region reaches farther only to close the gap to the object's rim.
      const Vec2 offset = point - match.map.from;
      const float out = offset.cwiseAbs().maxCoeff() / match.radius;
      if (!mask.row(y)[x] && silhouette.at(point) &&
          (out < kPaintedInside ||
           !silhouette.at(match.map.from + offset * (kPaintedToRim / out)))) {
        mask.row(y)[x] = 255;
      }
    });
  }
}

}  // namespace gam
