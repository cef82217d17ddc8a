#include <pybind11/eigen.h>

#include "bindings/arrays.hpp"
#include "geometry/pose.hpp"

namespace gam::bindings {

void bind_geometry(py::module_& module) {
  py::class_<PoseFit>(module, "PoseFit")
      .def_readonly("pose", &PoseFit::pose)
      .def_readonly("information", &PoseFit::information)
      .def_readonly("ray_errors", &PoseFit::ray_errors)
      .def_readonly("depth_errors", &PoseFit::depth_errors)
      .def_readonly("cost", &PoseFit::cost);
  module.def("refine_pose", &refine_pose, "seen"_a, "start"_a, "ray_sigma"_a, "depth_sigma"_a,
             py::call_guard<py::gil_scoped_release>());
}

}  // namespace gam::bindings
