#include "gam/scorer.hpp"

#include <numeric>

#include "gam/arbitration.hpp"
#include "gam/configuration.hpp"
#include "gam/footprint.hpp"

namespace gam {
namespace {

/// Enough for hundreds of copies. It bounds the table of compatibilities.
constexpr size_t kMostGams = 1024;

/// Other views that match a place confirm it, but are no independent witnesses: they add this share
/// of up to so many views.
constexpr float kConfirmation = 0.15f, kMaxConfirming = 1.5f;

/// Regions are painted this much larger than their pitch; the second only towards the rim.
constexpr float kPaintedInside = 1.3f, kPaintedToRim = 2.2f;

/// The best configuration, then the best of the remaining GAMs, and so on.
std::vector<Instance> configurations(const ViewGraph& graph, const std::vector<Gam>& gams,
                                     const GroupOptions& options) {
  std::vector<int> left;
  for (size_t i = 0; i < std::min(gams.size(), kMostGams) && gams[i].size > options.min_gam_size;
       ++i)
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
        if (std::isnan(value)) value = compatibility(graph, gams[left[j]], gams[left[i]], options);
        pairs(i, j) = pairs(j, i) = value;
      }
    }
    const ConfigurationScore score(sizes, pairs);
    const Configuration best = options.merge_all    ? ~Configuration(0) >> (kMaxGams - n)
                               : options.merge_none ? 1
                               : options.maximise   ? score.maximise()
                                                    : score.climb(1);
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
                  Plane<int>& slots, const GroupOptions& options) {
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
    const float reliability = ramp(gam.size, 0, options.sure_gam_size);
    for (int member : gam.members) {
      const Match& match = object.matches[member];
      const float density =
          reliability * match.weight * square(kPitch / (2 * match.radius * match.map.scale()));
      over_region(match, 1, slots, kPitch, [&](int x, int y, const Vec2&) {
        int& slot = slots.row(y)[x];
        if (!slot)
          out.samples.push_back({y * slots.width + x, 0, density, 0}),
              slot = int(out.samples.size());
        Sample& sample = out.samples[slot - 1];
        sample.evidence += density;
        sample.best = std::max(sample.best, density);
        sample.similarity = std::max(sample.similarity, match.similarity);
      });
    }
  }
  instance.centre /= total, instance.reach /= total, expected /= total;
  float explained = 0;
  for (Sample& sample : out.samples) {
    slots.pixels[sample.index] = 0;
    explained += sample.similarity;
  }
  // What should be visible and did not match counts against an object.
  const float shown =
      std::min(1.f, out.samples.size() / std::min(expected, float(slots.pixels.size())));
  out.shown = shown;
  out.explained = explained * std::pow(shown, 0.25f);
  for (Sample& sample : out.samples) {
    const float confirmed =
        std::min(sample.evidence - sample.best, kMaxConfirming * std::abs(sample.best));
    sample.evidence = (sample.best + kConfirmation * confirmed) *
                      (options.shown_base + options.shown_gain * shown);
    instance.evidence += sample.evidence;
  }
  out.instance = std::move(instance);
  return out;
}

}  // namespace

FrameScores score(const std::vector<ObjectMatches>& objects, int width, int height,
                  const GroupOptions& options) {
  FrameScores out;
  Stopwatch watch(out.stats);
  for (const auto& object : objects) {
    out.gams.push_back(
        build_gams(*object.graph, object.matches, float(std::max(width, height)), options));
    out.stats.counts["gams"] += long(out.gams.back().size());
  }
  watch.lap("grouping");
  Plane<int> grid(int(width / kPitch) + 1, int(height / kPitch) + 1);
  std::vector<Candidate> candidates;
  for (size_t i = 0; i < objects.size(); ++i) {
    for (Instance& instance : configurations(*objects[i].graph, out.gams[i], options)) {
      instance.object = int(i);
      candidates.push_back(measure(std::move(instance), objects[i], out.gams[i], grid, options));
    }
  }
  arbitrate(candidates, objects, out.gams, grid, options);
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
