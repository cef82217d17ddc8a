#pragma once

#include <vector>

#include "base/affine.hpp"

namespace gam {

/// A square region of a model view, found in a frame.
struct Match {
  int view = 0;
  LocalMap map;          ///< From the view to the frame.
  float radius = 0;      ///< Half the region's side, in view pixels.
  float weight = 0;      ///< Evidence, up to 1. Zero if plain; negative in the wrong colour.
  float similarity = 0;  ///< How alike the two regions look, 0 to 1.
};

using Matches = std::vector<Match>;

inline float evidence_of(const Matches& matches) {
  float sum = 0;
  for (const Match& match : matches) sum += match.weight;
  return sum;
}

/// Up to `count` maps of strong matches that lie far apart in the view, the strongest first.
std::vector<LocalMap> spread_of(const Matches& matches, size_t count);

}  // namespace gam
