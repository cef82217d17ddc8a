// What speaks for and against a fitted outline.
#pragma once

#include "outline/state.hpp"

namespace gam {

/// Shares and strengths run from 0 to 1. Brightness is in units of e, and hues in tenths of their
/// range. It is also a NumPy record, so all fields are floats.
struct Measures {
  float size;  ///< The logarithm of the size in pixels, over 50. Beyond 100, no more is sampled.
  float response;  ///< Of the search; 0 after a fit.
  float slender;   ///< The logarithm of the outline's length over that of a disc of its area.
  float in_frame;  ///< Of the outline or the surface, whichever is less.
  float stretch;   ///< Of a photo.
  float zoom;      ///< The logarithm of a photo's scale, without its sign.
  float coloured;  ///< 1 if the object's colours are known, and the frame has colours.

  float edge;            ///< Along the outline.
  float edge_weakest;    ///< Along its weakest fifth.
  float edge_strongest;  ///< Along its strongest half, for the rest may be hidden.
  float edge_coloured;   ///< Where the colour inside is the object's.
  float edge_lead;       ///< Of the edge on the outline over the strongest nearby.
  float contrast;        ///< Between the two sides of the outline.
  float clutter;         ///< Edges just outside.
  float runs_on;         ///< Edges that go on where the outline turns away.
  float inner_edge;      ///< Over the edges that lie beside the inner ones.

  float colour_rim;     ///< The colour map just inside the outline,
  float colour_beside;  ///< just outside,
  float colour_around;  ///< farther out,
  float colour_inside;  ///< and on the surface.
  float colour_likely;  ///< How usual the surface's colours are for the object.
  float colour_spills;  ///< How much of what lies outside has the colours that lie inside.

  float colour_leaks;  ///< And the other way round.

  float shading;  ///< The correlation of the brightness with the taught one, under some light.
  float pattern;  ///< The same without a light.
  float brightness_error;
  float brightness_misfit;  ///< The same, over what its print would explain.
  float print_missing;      ///< How much plainer it is than taught.
  float exposure;           ///< The shift of the brightness.
  float cast;               ///< The shift of the hues.
  float hue_turn;           ///< The part of it that no change of saturation explains.
  float hue_error;          ///< Beyond that shift.
  float hue_misfit;         ///< The same, over what its print would explain.
  float hue_pattern;        ///< Their correlation.
  float palette;            ///< The overlap of the two sets of colours, wherever they lie.

  float proportions;   ///< How alike the amounts of each colour are, in the best of the photos.
  float detail_error;  ///< The logarithm of the ratio of the fine detail to a photo's, without its
                       ///< sign.

  float depth_known;  ///< Of the surface. All others of depth are 0 without it.
  float depth_agrees;
  float depth_beyond;  ///< Of the surface, through which the camera has seen.
  float depth_hides;
  float depth_step;  ///< Of the outline, behind which the depth falls away.
  float size_error;  ///< The logarithm of a photo's size by depth over its taught size.
};

constexpr int kMeasures = sizeof(Measures) / sizeof(float);

/// What is measured. Each costs several times as much as the last.
enum class Thoroughness { kSurface, kOutline, kAll };

Measures measure(const Evidence& evidence, const OutlineState& state, Thoroughness thoroughness);

}  // namespace gam
