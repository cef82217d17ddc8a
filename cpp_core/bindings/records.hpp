// The records that Python holds in NumPy arrays. Each layout is defined once: here, but for
// RegionRecord, which the core reads in place.
#pragma once

#include <cstdint>

namespace gam::bindings {

/// A region match. All fields are floats, so that msg/ObjectMatches.msg can carry the bytes.
struct MatchRecord {
  float view;
  float view_point[2];
  float frame_point[2];
  float linear[2][2];
  float radius, weight, similarity;
};

/// The region track and the view to which a region belongs.
struct OwnerRecord {
  int32_t track, view;
};

/// A point of a mesh's surface.
struct SampleRecord {
  float position[3];
  float normal[3];
  float colour[3];  ///< Blue, green and red, to 255; negative if not known.
};

struct EdgeRecord {
  float position[2];
  float normal[2];
  float contrast;
  float channel;  ///< These are as in shape/edges.hpp.
  float inside;
  float hue[2];
  float has_hue;
};

}  // namespace gam::bindings
