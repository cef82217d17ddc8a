#include "bindings/arrays.hpp"
#include "bindings/linkages.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of gam_recognition. Its interface is described in _core.pyi.";
  gam::bindings::bind_records(module);
  gam::bindings::bind_options(module);
  gam::bindings::bind_kernels(module);
  gam::bindings::bind_geometry(module);
  gam::bindings::bind_scoring(module);
  gam::bindings::bind_matching(module);
  gam::bindings::bind_outlines(module);
  gam::bindings::bind_shapes(module);
  gam::bindings::bind_linkages(module);
  gam::bindings::bind_two_view(module);
}
