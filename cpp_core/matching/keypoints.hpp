#pragma once

#include "image/pyramid.hpp"

namespace gam {

/// A blob or saddle: an extremum of the Hessian's determinant in position and scale.
struct Keypoint {
  Vec2 centre;
  float sigma;
  float strength;  ///< About the contrast, in grey levels.
};

/// The keypoints in rows `top` to `bottom` of the image.
std::vector<Keypoint> detect_keypoints(const Pyramid& image, int top, int bottom, Workers& workers);

/// Keeps the strongest of each tile, one per `pixels_each`, so that an object in the shade gets
/// its share beside bright clutter.
std::vector<Keypoint> thin_out(std::vector<Keypoint> keypoints, int top, int bottom,
                               float pixels_each);

}  // namespace gam
