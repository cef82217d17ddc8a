#pragma once

namespace gam {

/// Of the search and the fit by outlines. Sizes are those of `Viewpoint::size`.
struct OutlineOptions {
  // Search.
  float min_size_pixels = 20;
  float min_pose_size_pixels = 32;  ///< For an object with a mesh.
  float near_metres = 0.1f;
  float far_metres = 4;
  float min_colour = 0.15f;  ///< The mean of the colour map at a place that is searched.
  int tiles = 800;           ///< For one object, at the likeliest places.
  float min_response = 0.25f;
  int places = 32;
  int peaks = 3000;          ///< Whose surface is compared,
  float place_share = 0.4f;  ///< at most so many of them at one place.
  int starts = 400;          ///< That are fitted.

  // Fit.
  float colour_weight = 5;
  float edge_weight = 4;
  float inner_weight = 1;
  int finalists = 30;
  int leaders = 3;            ///< Fits around which further starts are tried.
  float photo_share = 0.18f;  ///< Of these counts, for an object without a mesh.
  int stages = 3;             ///< Fewer give the rough fits from which the rankings are learned.
};

}  // namespace gam
