#pragma once

#include "matching/keypoints.hpp"

namespace gam {

/// A root-normalised gradient histogram, reduced to its low frequencies. Entries lie in 0..127.
using Descriptor = std::array<uint8_t, kDescriptorSize>;

struct Feature {
  Region region;  ///< The axes are one keypoint sigma long.
  Descriptor descriptor;
  float strength;
};

/// One feature for each dominant gradient direction of each keypoint.
std::vector<Feature> describe(const Pyramid& image, const std::vector<Keypoint>& keypoints,
                              Workers& workers);

}  // namespace gam
