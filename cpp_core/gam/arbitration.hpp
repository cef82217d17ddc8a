#pragma once

#include "gam/scorer.hpp"

namespace gam {

/// Frame pixels between the points at which evidence is compared.
constexpr float kPitch = 4;

/// A configuration's evidence at one of those points.
struct Sample {
  int index = 0;  ///< In the grid.
  float evidence = 0;
  float best = 0;  ///< The evidence of the best single view.
  float similarity = 0;
};

/// A configuration, with its evidence spread over the frame.
struct Candidate {
  Instance instance;
  std::vector<Sample> samples;
  float explained = 0;  ///< Similarity, summed over the samples.
  float shown = 0;      ///< The share of the object that matched.
};

/// One place in the frame belongs to one instance: the one that explains it best. `owners` is a
/// zeroed grid.
void arbitrate(std::vector<Candidate>& candidates, const std::vector<ObjectMatches>& objects,
               const std::vector<std::vector<Gam>>& gams, Plane<int>& owners,
               const GroupOptions& options);

}  // namespace gam
