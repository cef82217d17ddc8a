#pragma once

#include <memory>
#include <optional>

#include "base/stopwatch.hpp"
#include "outline/measure.hpp"
#include "outline/refine.hpp"

namespace gam {

using SharedOutlines = std::shared_ptr<const OutlineModel>;

/// A state to fit from, with one more cue or null.
struct Start {
  SharedOutlines model;
  OutlineState state;
  const Cue* cue = nullptr;
};

struct OutlineFit {
  Refined fitted;
  Measures measures{};
};

/// Weights of the measures, by which fits are chosen to go on: one row for each thoroughness.
using Ranking = Eigen::Matrix<float, 3, kMeasures, Eigen::RowMajor>;

struct SearchRequest {
  SharedOutlines model;
  Ranking ranking;
  Eigen::AlignedBox2f box;  ///< In the frame, for the object's middle.
  float effort;             ///< The share of a whole search's work.
  /// A second look at this fit: at about its size, and by the colours that it shows.
  std::optional<OutlineState> rough;
};

/// Searches and fits outlines in one frame after another.
class OutlineFinder {
 public:
  OutlineFinder(int threads, const OutlineOptions& options);

  void load(const ImageRef& image, const float* depth, const Pinhole& camera);
  /// Replaces an object's colour map for this frame.
  void set_mask(const SharedOutlines& model, const Plane<uint8_t>& mask);

  /// For each request, the distinct fits, roughly best first.
  std::vector<std::vector<OutlineFit>> search(const std::vector<SearchRequest>& requests,
                                              Stats& stats);
  /// One fit for each start.
  std::vector<OutlineFit> fit(const std::vector<Start>& starts);

  const OutlineScene& scene() const { return scene_; }

 private:
  struct Candidate;
  using Candidates = std::vector<Candidate>;
  /// An object's colour map. Its memory serves another object in the next frame.
  struct Slot {
    SharedOutlines model;
    ColourMap map;
    bool is_mask = false;
  };

  /// A request with the colour map by which it is searched.
  struct Job {
    const SearchRequest& request;
    Evidence evidence;
  };

  std::vector<Job> jobs_for(const std::vector<SearchRequest>& requests);
  std::vector<Candidates> propose(const std::vector<Job>& jobs, Stats& stats);
  /// Fits and measures each list's candidates, and keeps about `count` of them.
  void advance(const std::vector<Job>& jobs, std::vector<Candidates>& lists,
               const std::vector<Round>& rounds, Thoroughness thoroughness, float count);
  /// The share of the options' counts that a request gets.
  float budget_of(const SearchRequest& request) const;
  size_t slot_of(const SharedOutlines& model) const;
  Evidence evidence_for(const SharedOutlines& model) const;
  void map_colours(const std::vector<SharedOutlines>& models);

  OutlineOptions options_;
  Workers workers_;
  OutlineScene scene_;
  std::vector<Slot> slots_;
  size_t used_ = 0;
  std::vector<ColourMap> own_maps_;
};

}  // namespace gam
