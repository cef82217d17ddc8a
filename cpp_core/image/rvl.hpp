#pragma once

#include "image/plane.hpp"

namespace gam {

/// Depth from Wilson's run-length and variable-length code (2017), as compressedDepth sends it.
/// Throws std::invalid_argument if the words do not fill the image exactly.
Plane<uint16_t> expand_rvl(const uint32_t* words, size_t count, int width, int height);

}  // namespace gam
