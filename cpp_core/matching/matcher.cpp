#include "matching/matcher.hpp"

namespace gam {
namespace {

/// Bands are visited three apart, so that an object that spans several is met early.
constexpr int kBands = 8, kBandStride = 3;

constexpr size_t kFirstWave = 2, kLargestWave = 64;

/// In a library of more views, those that no seed has met for so many frames free their pyramids.
constexpr size_t kManyViews = 200, kRestFrames = 8;

}  // namespace

Matcher::Matcher(Library library, int threads, const MatchOptions& options)
    : options_(options),
      library_(std::move(library)),
      workers_(threads),
      seed_finder_(library_, workers_),
      tracked_(library_.size()) {}

FrameMatches Matcher::match(const ImageRef& image, bool track, bool in_bands) {
  std::lock_guard lock(mutex_);
  FrameMatches out{std::vector<Matches>(library_.size()), {}};
  Stopwatch watch(out.stats);
  track =
      track && frame_.size() && frame_.width() == image.width && frame_.height() == image.height;
  frame_.build(image, workers_);
  watch.lap("pyramid");

  std::deque<Explorer> explorers;
  for (const auto& model : library_) explorers.emplace_back(*model, frame_, options_);
  std::vector<std::vector<Vec2>> velocities(library_.size());
  if (track) {
    workers_.each(library_.size(),
                  [&](size_t i) { velocities[i] = follow(tracked_[i], explorers[i]); });
  }
  long& followed = out.stats.counts["views_followed"];
  for (const Explorer& explorer : explorers) {
    for (const Growth& growth : explorer.growths())
      followed += growth.evidence() > options_.firm_evidence;
  }
  watch.lap("following");

  const int bands = followed || (track && in_bands) ? kBands : 1;
  band_ = (band_ + kBandStride) % bands;
  search(band_ * image.height / bands, (band_ + 1) * image.height / bands, explorers, out.stats);

  for (size_t i = 0; i < library_.size(); ++i) {
    tracked_[i] = tracked_views_of(explorers[i], velocities[i]);
    for (const Growth& growth : explorers[i].growths()) {
      out.objects[i].insert(out.objects[i].end(), growth.matches().begin(), growth.matches().end());
    }
    out.stats.counts["views_matched"] += long(explorers[i].growths().size());
    out.stats.counts["matches"] += long(out.objects[i].size());
  }
  if (++frames_ % kRestFrames == 0) rest_views();
  return out;
}

void Matcher::rest_views() const {
  size_t views = 0;
  for (const auto& model : library_) views += model->views.size();
  if (views <= kManyViews) return;
  for (const auto& model : library_) {
    for (const auto& view : model->views) view->image.rest();
  }
}

void Matcher::search(int top, int bottom, std::deque<Explorer>& explorers, Stats& stats) {
  if (library_.empty()) return;
  Stopwatch watch(stats);
  const auto keypoints = thin_out(detect_keypoints(frame_, top, bottom, workers_), top, bottom,
                                  options_.pixels_per_keypoint);
  watch.lap("keypoints");
  const auto features = describe(frame_, keypoints, workers_);
  stats.counts["features"] = long(features.size());
  watch.lap("descriptors");
  auto seeds = seed_finder_.find(features, options_.soft_matches, workers_);
  for (auto& own : seeds) {
    own.erase(std::remove_if(own.begin(), own.end(),
                             [&](const Seed& seed) {
                               return explorers[&own - &seeds[0]].claimed(seed.map.to);
                             }),
              own.end());
    // Where the best seeds of a band fail, the rest would too; in a small library they are many.
    if (bottom - top < frame_.height()) own.resize(std::min(own.size(), options_.seeds_per_band));
  }
  watch.lap("soft_matches");
  explore(seeds, explorers, stats);
  watch.lap("exploration");
}

void Matcher::explore(const std::vector<std::vector<Seed>>& seeds, std::deque<Explorer>& explorers,
                      Stats& stats) {
  // Seeds are probed in waves, in parallel, and finished in order. The first waves are small,
  // because one good seed makes most of the others needless.
  std::vector<size_t> next(seeds.size());
  long& tried = stats.counts["seeds"];
  for (size_t wave = kFirstWave;; wave = std::min(2 * wave, kLargestWave)) {
    std::vector<std::pair<size_t, Explorer::Probe>> probes;
    std::vector<size_t> first{0};
    for (size_t i = 0; i < seeds.size(); ++i) {
      for (; next[i] < seeds[i].size() && probes.size() < first.back() + wave; ++next[i]) {
        if (explorers[i].worth_trying(seeds[i][next[i]]))
          probes.push_back({i, {seeds[i][next[i]], {}}});
      }
      if (probes.size() > first.back()) first.push_back(probes.size());
    }
    if (probes.empty()) return;
    tried += long(probes.size());
    workers_.batched(
        probes.size(), [&](size_t k) { explorers[probes[k].first].run(probes[k].second); }, 2);
    workers_.each(first.size() - 1, [&](size_t group) {
      for (size_t k = first[group]; k < first[group + 1]; ++k)
        explorers[probes[k].first].finish(probes[k].second);
    });
  }
}

}  // namespace gam
