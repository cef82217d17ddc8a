#pragma once

#include "matching/index.hpp"
#include "matching/model.hpp"

namespace gam {

/// A soft match: a guess at the map from a view to the frame, from one pair of features.
struct Seed {
  int view;
  LocalMap map;
  float sigma;    ///< Of the frame's keypoint.
  float support;  ///< Grows with the descriptor's lead and with the soft matches that agree.
};

/// Finds soft matches between a frame's features and those of every view of a library.
class SeedFinder {
 public:
  SeedFinder(const Library& library, Workers& workers);

  /// For each object, the seeds worth trying, best first. `neighbours` is per feature.
  std::vector<std::vector<Seed>> find(const std::vector<Feature>& features, int neighbours,
                                      Workers& workers) const;

 private:
  struct Source {
    int object, view, first_id;
    const View* data;
  };

  std::vector<Source> sources_;
  size_t objects_;
  DescriptorIndex index_;
};

}  // namespace gam
