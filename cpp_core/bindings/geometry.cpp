#include <pybind11/eigen.h>

#include "bindings/arrays.hpp"
#include "fit/point_cues.hpp"

namespace gam::bindings {

void bind_geometry(py::module_& module) {
  py::class_<Cue>(module, "Cue");
  py::class_<RegionCue, Cue>(module, "RegionCue")
      .def(py::init<Points3, Rays, Eigen::VectorXd, double>(), "points"_a, "rays"_a, "weights"_a,
           "sigma"_a);
  py::class_<DepthCue, Cue>(module, "DepthCue")
      .def(py::init<Points3, Eigen::VectorXd, double>(), "points"_a, "depths"_a, "sigma"_a);

  py::class_<PoseFit>(module, "PoseFit")
      .def_property_readonly(
          "camera_from_object",
          [](const PoseFit& fit) -> Eigen::Matrix4d { return fit.camera_from_object.matrix(); })
      .def_readonly("information", &PoseFit::information)
      .def_readonly("cost", &PoseFit::cost);

  module.def(
      "fit_pose",
      [](const std::vector<const Cue*>& cues, const Eigen::Matrix4d& start) {
        require(std::count(cues.begin(), cues.end(), nullptr) == 0, "a cue is None");
        py::gil_scoped_release release;
        return fit_pose(cues, Pose(start));
      },
      "cues"_a, "start"_a);
}

}  // namespace gam::bindings
