#pragma once

#include <cstddef>

namespace gam {

/// Of region matching. Evidence is counted in perfectly matched regions.
struct MatchOptions {
  // Soft matches.
  float pixels_per_keypoint = 100;
  int soft_matches = 3;  ///< Nearest model features that each feature of the frame is paired with.
  float seed_start_correlation = 0.55f;  ///< Before refinement.
  float seed_correlation = 0.8f;
  float seed_hue_agreement = 0.2f;

  // Expansion and contraction (section 4.1).
  int rounds = 3;
  float regions_per_object = 400;
  float min_step_pixels = 1.1f;  ///< Between a patch's samples in the frame.
  float min_contrast = 2.5f;     ///< Grey levels. A patch with less is mostly noise.
  float start_correlation = 0.45f;
  float min_correlation = 0.75f;
  float min_gradient_correlation = 0.4f;
  float max_move_steps = 3;  ///< From where its neighbours predict a region.
  float max_tilt = 7;
  float max_gain_ratio = 1.8f;    ///< Against its neighbours.
  float max_disagreement = 0.6f;  ///< Region pitches by which neighbours may misplace each other.
  /// The right pattern in the wrong colour is no occlusion: it speaks for another product.
  float wrong_colour_penalty = 0.3f;

  // What a growth's evidence earns.
  float keep_evidence = 0.5f;
  float hand_over_evidence = 1.5f;  ///< The tracks lead from it to other views.
  float fill_evidence = 3;          ///< Its plain regions are filled by colour.
  float claim_evidence = 10;        ///< No more seeds are tried in its place.
  int hand_over_views = 2;
  float hand_over_weight = 0.3f;  ///< Of the tracked matches that lead to a view.

  // Tracking.
  float track_evidence = 4;  ///< Weaker growths are forgotten, or chance matches would pile up.
  float firm_evidence = 8;   ///< Without such a growth, the whole frame is searched.
  size_t seeds_per_band = 40;
};

}  // namespace gam
