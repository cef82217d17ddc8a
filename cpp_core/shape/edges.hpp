#pragma once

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

/// Fills in the distances and contrasts of the first `count` lines. `sign` is 1 or -1 for the
/// polarity that their edges must have, or 0 for either.
void cross_edges(const EdgeImage::Level& level, int sign, int count, Crossings& lines);

inline void set_line(Crossings& lines, int index, const Vec2& point, const Vec2& normal,
                     int channel, float min_contrast) {
  lines.x[index] = point.x(), lines.y[index] = point.y();
  lines.normal_x[index] = normal.x(), lines.normal_y[index] = normal.y();
  lines.channel[index] = channel, lines.min_contrast[index] = min_contrast;
}

}  // namespace gam
