// Fitting an outline to the image, after Stoiber et al.'s SRT3D and ICG.
#pragma once

#include "outline/options.hpp"
#include "outline/state.hpp"

namespace gam {

/// One Gauss-Newton step.
struct Round {
  float step;  ///< Between samples across the outline, as a share of the object's size.
  size_t points;
};

struct Refined {
  OutlineState state;
  Mat6d information = Mat6d::Zero();
};

/// `extra` is one more cue, or null. The result's viewpoint is -1 if the fit has run away.
Refined refine(const Evidence& evidence, OutlineState state, const std::vector<Round>& rounds,
               const Cue* extra, const OutlineOptions& options);

}  // namespace gam
