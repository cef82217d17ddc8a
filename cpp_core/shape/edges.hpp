#pragma once

#include <optional>

#include "shape/edge_image.hpp"

namespace gam {

struct EdgePoint {
  Vec2 position;
  Vec2 normal;     ///< Of unit length, towards the lighter side.
  float contrast;  ///< The step in grey levels across two pixels.
  int channel = 0;
  float inside = 0;         ///< Along the normal, to where the object is still plain; 0 if unknown.
  Vec2 hue = Vec2::Zero();  ///< At that place.
  bool has_hue = false;
};

using EdgePoints = std::vector<EdgePoint>;

/// Sub-pixel maxima of the gradient, one for each pixel along an edge.
EdgePoints find_edges(const EdgeImage& image, int level, int channel, float min_contrast);

struct Crossing {
  float distance;  ///< Along the normal.
  float contrast;  ///< Negative where the edge runs from light to dark.
};

/// The nearest clear edge within about two pixels along `normal`. `sign` is 1 or -1 for the
/// polarity that it must have, or 0 for either.
std::optional<Crossing> cross_edge(const Plane<uint8_t>& grey, const Vec2& point,
                                   const Vec2& normal, int sign, float min_contrast);

}  // namespace gam
