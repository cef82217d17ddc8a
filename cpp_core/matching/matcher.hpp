#pragma once

#include <deque>

#include "base/stopwatch.hpp"
#include "matching/follow.hpp"

namespace gam {

struct FrameMatches {
  std::vector<Matches> objects;  ///< In the library's order.
  Stats stats;
};

/// The first stage: from a frame to dense region matches with the views of every object.
class Matcher {
 public:
  /// No other matcher may use the library's views.
  Matcher(Library library, int threads, const MatchOptions& options = {});

  /// With `track`, starts from the last frame's matches. While they hold, only a band of the
  /// frame is searched for new objects, and another in the next frame. With `in_bands`, that is
  /// so also while there are none.
  FrameMatches match(const ImageRef& image, bool track, bool in_bands = false);

 private:
  void search(int top, int bottom, std::deque<Explorer>& explorers, Stats& stats);
  void explore(const std::vector<std::vector<Seed>>& seeds, std::deque<Explorer>& explorers,
               Stats& stats);
  void rest_views() const;

  std::mutex mutex_;
  MatchOptions options_;
  Library library_;
  Workers workers_;
  SeedFinder seed_finder_;
  Pyramid frame_;
  std::vector<std::vector<TrackedView>> tracked_;  ///< For each object.
  int band_ = 0;
  size_t frames_ = 0;
};

}  // namespace gam
