#pragma once

#include "base/match.hpp"
#include "matching/seeds.hpp"

namespace gam {

/// Dense matches between the views of one object (section 4.1).
class Connector {
 public:
  Connector(std::shared_ptr<const Model> model, int threads);

  /// Matches the coverage regions of the views `sources` in view `target`.
  void explore(int target, const std::vector<int>& sources);

  /// For each target, the matches that are consistent with all others. A view always uses the same
  /// regions, each at most once a target, so a region and its matches form a track.
  std::vector<Matches> consistent_matches();

 private:
  struct Piece {
    int target;
    float quality;
    Matches matches;
  };

  std::mutex mutex_;
  std::shared_ptr<const Model> model_;
  Workers workers_;
  std::vector<SeedFinder> finders_;  ///< One a view, so that near views do not crowd out far ones.
  std::vector<Piece> pieces_;
};

}  // namespace gam
