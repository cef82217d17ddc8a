#include <pybind11/eigen.h>

#include "bindings/arrays.hpp"
#include "gam/two_view.hpp"

namespace gam::bindings {
namespace {

py::tuple filter(const Array<MatchRecord>& rows, float gam_threshold, float inlier_threshold) {
  require(gam_threshold > 0 && inlier_threshold > 0, "thresholds must be positive");
  const Matches matches = to_matches(rows);
  TwoViewResult result;
  {
    py::gil_scoped_release release;
    result = filter_two_views(matches, {gam_threshold, inlier_threshold});
  }
  Array<int> labels(matches.size());
  for (size_t gam = 0; gam < result.gams.size(); ++gam) {
    for (int id : result.gams[gam]) labels.mutable_at(id) = int(gam);
  }
  return py::make_tuple(Array<uint8_t>(matches.size(), result.inliers.data()), labels,
                        result.fundamental, result.homography);
}

}  // namespace

void bind_two_view(py::module_& module) {
  module.def("filter_two_views", &filter, "matches"_a, "gam_threshold"_a, "inlier_threshold"_a);
}

}  // namespace gam::bindings
