#pragma once

#include "bindings/arrays.hpp"

namespace gam::bindings {

/// As a Contour of linkage/body.hpp.
struct ContourRecord {
  float position[3], normal[3], outward[3];
  float contrast, polarity;
};

void bind_linkages(py::module_& module);

}  // namespace gam::bindings
