#pragma once

namespace gam {

/// Of grouping and configuration scoring. Sizes and evidence are in perfectly matched regions.
struct GroupOptions {
  float min_evidence = 9;  ///< Of an instance.

  // GAMs (section 2).
  float gam_threshold_radii = 2;  ///< The largest dissimilarity within a GAM, in region radii.
  float min_gam_size = 0.5f;
  float sure_gam_size = 3;  ///< Smaller GAMs are often chance, and count in part.

  // Compatibility (sections 5.1 and 5.2).
  float common_view_share = 0.25f;  ///< Of both GAMs, that a view must show to compare them.
  /// Wrongly placed GAMs keep about 0.6 of their triples by chance, so the paper's threshold of 0.2
  /// is taken as the share of violations that is allowed.
  float neutral_sidedness = 0.8f;
  float bending = 0.5f;      ///< The share of a distance that bending and depth can explain.
  float link_error = 0.06f;  ///< Of a transfer between views, as a share of the object's radius.

  // Evidence is scaled by the base, plus the gain times the share of the object that matched.
  float shown_base = 0.5f;
  float shown_gain = 1.5f;

  // One owner for each place.
  float own_share = 0.5f;        ///< Of a candidate's evidence that must lie on free places.
  float duplicate_share = 0.7f;  ///< With so much on a better copy, it is a part of that copy.
  float faint_share = 0.25f;     ///< Under this share of that copy's evidence, it is faint,
  float faint_duplicate_share = 0.55f;  ///< and this much is enough.
  float unseen_side_margin = 0.2f;  ///< Radii by which an untaught side may stand out of a view.

  // The steps that the ablation removes, one at a time.
  bool use_sidedness = true;
  bool use_distances = true;
  bool maximise = true;     ///< Otherwise a configuration is a greedy climb from the largest GAM.
  bool merge_all = false;   ///< All of an object's GAMs are one configuration.
  bool merge_none = false;  ///< Each GAM is a configuration.
};

}  // namespace gam
