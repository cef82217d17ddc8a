#include "outline/finder.hpp"

#include <cstring>

#include "outline/own_colours.hpp"
#include "outline/proposals.hpp"

namespace gam {
namespace {

/// Of the fits that are kept, the most that one place may take.
constexpr float kPlaceShare = 0.6f;
/// Of a second look, on either side of the rough fit's.
constexpr int kLevelsAround = 3;
/// Fits are halved in number as they get finer.
const std::vector<Round> kFirstRounds{{1 / 26.f, 24}, {1 / 30.f, 32}, {1 / 34.f, 32}};
const std::vector<Round> kMiddleRounds{
    {1 / 30.f, 48}, {1 / 35.f, 48}, {1 / 42.f, 48}, {1 / 50.f, 48}};
const std::vector<Round> kLastRounds{
    {1 / 50.f, 96}, {1 / 60.f, 96}, {1 / 75.f, 96}, {1 / 90.f, 96}, {1 / 110.f, 96}};

}  // namespace

struct OutlineFinder::Candidate {
  OutlineFit fit;
  int place;
  float score = 0;
};

OutlineFinder::OutlineFinder(int threads, const OutlineOptions& options)
    : options_(options), workers_(threads) {}

void OutlineFinder::load(const ImageRef& image, const float* depth, const Pinhole& camera) {
  scene_.load(image, depth, camera, workers_);
  used_ = 0;
}

void OutlineFinder::set_mask(const SharedOutlines& model, const Plane<uint8_t>& mask) {
  map_colours({model});
  if (mask.width != scene_.width() || mask.height != scene_.height()) {
    throw std::invalid_argument("the mask is not of the frame's size");
  }
  Slot& slot = slots_[slot_of(model)];
  slot.map.build(scene_, mask);
  slot.is_mask = true;
}

float OutlineFinder::budget_of(const SearchRequest& request) const {
  return std::sqrt(request.effort) * (request.model->has_mesh ? 1 : options_.photo_share);
}

size_t OutlineFinder::slot_of(const SharedOutlines& model) const {
  size_t index = 0;
  while (index < used_ && slots_[index].model != model) ++index;
  return index;
}

Evidence OutlineFinder::evidence_for(const SharedOutlines& model) const {
  const Slot& slot = slots_[slot_of(model)];
  return {*model, scene_, slot.map, slot.is_mask || !model->colours.empty()};
}

void OutlineFinder::map_colours(const std::vector<SharedOutlines>& models) {
  if (scene_.tones().empty()) throw std::invalid_argument("no frame is loaded");
  const size_t first = used_;
  for (const SharedOutlines& model : models) {
    if (slot_of(model) < used_) continue;
    if (used_ == slots_.size()) slots_.emplace_back();
    slots_[used_].model = model;
    slots_[used_++].is_mask = false;
  }
  workers_.each(used_ - first, [&](size_t i) {
    const OutlineModel& model = *slots_[first + i].model;
    slots_[first + i].map.build(scene_, scene_.has_colour() ? model.colours : model.greys,
                                scene_.colours(), model.colour_prior);
  });
}

std::vector<OutlineFinder::Job> OutlineFinder::jobs_for(
    const std::vector<SearchRequest>& requests) {
  std::vector<SharedOutlines> objects;
  for (const SearchRequest& request : requests) objects.push_back(request.model);
  map_colours(objects);
  own_maps_.resize(std::max(own_maps_.size(), requests.size()));
  workers_.each(requests.size(), [&](size_t r) {
    if (requests[r].rough) map_own_colours(*objects[r], scene_, *requests[r].rough, own_maps_[r]);
  });
  std::vector<Job> jobs;
  for (size_t r = 0; r < requests.size(); ++r) {
    jobs.push_back({requests[r], requests[r].rough
                                     ? Evidence{*objects[r], scene_, own_maps_[r], true}
                                     : evidence_for(objects[r])});
  }
  return jobs;
}

std::vector<OutlineFinder::Candidates> OutlineFinder::propose(const std::vector<Job>& jobs,
                                                              Stats& stats) {
  Stopwatch watch(stats);
  struct Task {
    size_t request;
    int level;
    Plane<uint8_t> colours;
    std::vector<Tile> tiles;
    std::vector<OutlinePeak> peaks;
  };
  std::vector<Task> tasks;
  int first_level = 1000;
  for (size_t r = 0; r < jobs.size(); ++r) {
    const OutlineModel& model = jobs[r].evidence.model;
    if (model.templates.empty()) continue;
    auto [first, last] = levels_for(model, scene_, options_);
    if (const auto& rough = jobs[r].request.rough) {
      const int level = level_of(model.viewpoint(rough->viewpoint).size() *
                                 pixels_per_unit(rough->pose, model.has_mesh, scene_.camera()));
      first = std::max(first, level - kLevelsAround), last = std::min(last, level + kLevelsAround);
    }
    for (int level = first; level <= last; ++level) tasks.push_back({r, level, {}, {}, {}});
    first_level = std::min(first_level, first);
  }
  scene_.find_edges(first_level, workers_);
  watch.lap("colour_edges");

  workers_.each(tasks.size(), [&](size_t i) {
    Task& task = tasks[i];
    const Evidence& evidence = jobs[task.request].evidence;
    const EdgeLevel& edges = scene_.edges()[task.level];
    evidence.colours.resample(edges, task.colours);
    const Eigen::AlignedBox2f& asked = jobs[task.request].request.box;
    const Eigen::AlignedBox2f box(asked.min() / edges.scale, asked.max() / edges.scale);
    for (const Tile& tile :
         likely_tiles(evidence.model, scene_, task.level, task.colours, options_)) {
      if (tile.box().intersects(box)) task.tiles.push_back(tile);
    }
  });
  for (size_t r = 0; r < jobs.size(); ++r) {
    std::vector<float> likelihoods;
    for (const Task& task : tasks) {
      for (size_t k = 0; task.request == r && k < task.tiles.size(); ++k)
        likelihoods.push_back(task.tiles[k].likelihood);
    }
    const Evidence& evidence = jobs[r].evidence;
    const float share = jobs[r].request.effort * (evidence.coloured ? 1 : 4);
    const size_t most = size_t(share * float(options_.tiles));
    if (likelihoods.size() <= most) continue;
    std::nth_element(likelihoods.begin(), likelihoods.begin() + most, likelihoods.end(),
                     std::greater());
    for (Task& task : tasks) {
      const auto is_unlikely = [&](const Tile& tile) {
        return task.request == r && tile.likelihood < likelihoods[most];
      };
      task.tiles.erase(std::remove_if(task.tiles.begin(), task.tiles.end(), is_unlikely),
                       task.tiles.end());
    }
  }
  watch.lap("colour_maps");
  workers_.each(tasks.size(), [&](size_t i) {
    Task& task = tasks[i];
    const Evidence& evidence = jobs[task.request].evidence;
    task.peaks = scan(evidence.model, scene_, task.level, task.colours, task.tiles,
                      evidence.coloured, options_);
  });
  std::vector<Candidates> chosen(jobs.size());
  workers_.each(jobs.size(), [&](size_t r) {
    std::vector<OutlinePeak> peaks;
    for (const Task& task : tasks) {
      if (task.request == r) peaks.insert(peaks.end(), task.peaks.begin(), task.peaks.end());
    }
    const OutlineModel& model = jobs[r].evidence.model;
    const float budget = budget_of(jobs[r].request);
    const std::vector<int> places =
        choose(scene_, peaks, size_t(budget * options_.peaks), options_);
    for (size_t i = 0; i < peaks.size(); ++i) {
      chosen[r].push_back({{{state_at(model, scene_, peaks[i])}}, places[i]});
      chosen[r].back().fit.measures.response = peaks[i].response;
    }
  });
  for (const Task& task : tasks) stats.counts["outline_tiles"] += long(task.tiles.size());
  watch.lap("outline_search");

  return chosen;
}

void OutlineFinder::advance(const std::vector<Job>& jobs, std::vector<Candidates>& lists,
                            const std::vector<Round>& rounds, Thoroughness thoroughness,
                            float count) {
  std::vector<std::pair<size_t, Candidate*>> all;
  for (size_t r = 0; r < lists.size(); ++r) {
    for (Candidate& own : lists[r]) all.emplace_back(r, &own);
  }
  workers_.batched(
      all.size(),
      [&](size_t i) {
        const auto [r, own] = all[i];
        const Evidence& evidence = jobs[r].evidence;
        OutlineFit& fit = own->fit;
        if (!rounds.empty()) fit = {refine(evidence, fit.fitted.state, rounds, nullptr, options_)};
        own->score = -1e9f;
        if (fit.fitted.state.viewpoint < 0) return;
        const float response = fit.measures.response;
        fit.measures = measure(evidence, fit.fitted.state, thoroughness);
        fit.measures.response = response;
        Eigen::Matrix<float, 1, kMeasures> values;
        std::memcpy(values.data(), &fit.measures, sizeof fit.measures);
        if (values.allFinite())
          own->score = jobs[r].request.ranking.row(int(thoroughness)).dot(values);
      },
      16);
  workers_.each(lists.size(), [&](size_t r) {
    const OutlineModel& model = jobs[r].evidence.model;
    const float most = count * budget_of(jobs[r].request);
    std::vector<const Candidate*> order;
    for (const Candidate& own : lists[r]) order.push_back(&own);
    std::stable_sort(order.begin(), order.end(),
                     [](auto* a, auto* b) { return a->score > b->score; });
    Candidates kept;
    std::vector<int> taken(options_.places);
    for (const Candidate* own : order) {
      // Every place keeps its best, since there may be many copies.
      const int here = taken[own->place];
      if (own->score < -1e8f || (here > 0 && (kept.size() >= most || here >= kPlaceShare * most)))
        continue;
      const auto repeats = [&](const Candidate& other) {
        return is_same(model, own->fit.fitted.state, other.fit.fitted.state);
      };
      if (!rounds.empty() && std::any_of(kept.begin(), kept.end(), repeats)) continue;
      kept.push_back(*own);
      ++taken[own->place];
    }
    lists[r] = std::move(kept);
  });
}

std::vector<std::vector<OutlineFit>> OutlineFinder::search(
    const std::vector<SearchRequest>& requests, Stats& stats) {
  const std::vector<Job> jobs = jobs_for(requests);
  std::vector<Candidates> lists = propose(jobs, stats);
  Stopwatch watch(stats);
  const auto after = [&](int stage, int count) {
    return options_.stages == stage ? 1e5f : float(count);
  };
  advance(jobs, lists, {}, Thoroughness::kSurface, after(1, options_.starts));
  watch.lap("outline_look");
  if (options_.stages > 1) {
    advance(jobs, lists, kFirstRounds, Thoroughness::kOutline, after(2, 3 * options_.finalists));
  }
  if (options_.stages > 2) {
    advance(jobs, lists, kMiddleRounds, Thoroughness::kOutline, options_.finalists);
    std::vector<Candidates> more(lists.size());
    for (size_t r = 0; r < lists.size(); ++r) {
      for (size_t i = 0; i < std::min<size_t>(options_.leaders, lists[r].size()); ++i) {
        for (const OutlineState& state : around(*requests[r].model, lists[r][i].fit.fitted.state))
          more[r].push_back({{{state}}, lists[r][i].place});
      }
    }
    advance(jobs, more, kFirstRounds, Thoroughness::kOutline, options_.finalists);
    advance(jobs, more, kMiddleRounds, Thoroughness::kOutline, options_.finalists / 3);
    for (size_t r = 0; r < lists.size(); ++r)
      lists[r].insert(lists[r].end(), more[r].begin(), more[r].end());
    advance(jobs, lists, kLastRounds, Thoroughness::kAll, options_.finalists);
  }
  // The weights know the object's usual colour map, so a second look's fits are measured by that.
  std::vector<Job> usual;
  std::vector<Candidates> looked(lists.size());
  for (size_t r = 0; r < lists.size(); ++r) {
    usual.push_back({requests[r], evidence_for(requests[r].model)});
    if (requests[r].rough) looked[r].swap(lists[r]);
  }
  advance(usual, looked, kLastRounds, Thoroughness::kAll, options_.finalists);
  std::vector<std::vector<OutlineFit>> fits(requests.size());
  for (size_t r = 0; r < lists.size(); ++r) {
    for (const Candidate& own : requests[r].rough ? looked[r] : lists[r])
      fits[r].push_back(own.fit);
  }
  watch.lap("outline_fit");
  return fits;
}

std::vector<OutlineFit> OutlineFinder::fit(const std::vector<Start>& starts) {
  std::vector<SharedOutlines> models;
  for (const Start& start : starts) models.push_back(start.model);
  map_colours(models);
  std::vector<Round> rounds = kFirstRounds;
  for (const auto* more : {&kMiddleRounds, &kLastRounds})
    rounds.insert(rounds.end(), more->begin(), more->end());
  std::vector<OutlineFit> fits(starts.size());
  workers_.each(starts.size(), [&](size_t i) {
    const Evidence evidence = evidence_for(starts[i].model);
    fits[i] = {refine(evidence, starts[i].state, rounds, starts[i].cue, options_)};
    if (fits[i].fitted.state.viewpoint >= 0)
      fits[i].measures = measure(evidence, fits[i].fitted.state, Thoroughness::kAll);
  });
  return fits;
}

}  // namespace gam
