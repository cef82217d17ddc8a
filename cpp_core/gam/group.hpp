// Section 2: groups of aggregated matches.
#pragma once

#include "base/match.hpp"

namespace gam {

/// Equation 1, averaged over both regions: how far, in pixels, each match's affine map misplaces
/// the other's centre and two boundary points, in both images.
float affine_dissimilarity(const Match& a, const Match& b);

/// Partitions matches between two images into GAMs, as lists of positions in `matches`.
std::vector<std::vector<int>> group(const Matches& matches, float threshold);

/// GAMs of sparse matches among many mismatches. With weights of one over the distance squared, a
/// match's nearest neighbour in a GAM decides; so this joins similar matches within `reach`, and
/// costs a fraction of `group`.
std::vector<std::vector<int>> group_sparse(const Matches& matches, float threshold, float reach);

}  // namespace gam
