#include <pybind11/eigen.h>

#include "bindings/arrays.hpp"
#include "gam/configuration.hpp"
#include "gam/scorer.hpp"

namespace gam::bindings {
namespace {

std::shared_ptr<ViewGraph> make_graph(const std::vector<Array<uint8_t>>& masks,
                                      const Array<OwnerRecord>& owners,
                                      const Array<RegionRecord>& regions) {
  std::vector<Plane<uint8_t>> planes;
  for (const auto& mask : masks) planes.push_back(to_plane(mask));
  const std::vector<Region> shapes = to_regions(regions);
  require(size_t(owners.size()) == shapes.size(), "each track region needs an owner");
  std::vector<TrackRegion> tracks;
  for (size_t i = 0; i < shapes.size(); ++i)
    tracks.push_back({owners.data()[i].track, owners.data()[i].view, shapes[i]});
  py::gil_scoped_release release;
  return std::make_shared<ViewGraph>(std::move(planes), tracks);
}

ObjectMatches to_object(std::shared_ptr<ViewGraph> graph, const Array<MatchRecord>& matches) {
  require(graph != nullptr, "a graph is None");
  ObjectMatches object{graph, to_matches(matches)};
  for (const Match& match : object.matches) {
    require(match.view >= 0 && match.view < graph->size(),
            "a match names a view that does not exist");
  }
  return object;
}

void require_frame(int width, int height) {
  require(width > 0 && height > 0 && width <= 8192 && height <= 8192,
          "a frame's sides must be 1 to 8192 pixels");
}

py::tuple score_frame(
    const std::vector<std::pair<std::shared_ptr<ViewGraph>, Array<MatchRecord>>>& input, int width,
    int height, const GroupOptions& options) {
  require_frame(width, height);
  std::vector<ObjectMatches> objects;
  for (const auto& [graph, matches] : input) objects.push_back(to_object(graph, matches));
  FrameScores scores;
  {
    py::gil_scoped_release release;
    scores = score(objects, width, height, options);
  }
  return py::make_tuple(std::move(scores.gams), std::move(scores.instances), scores.stats.ms,
                        scores.stats.counts);
}

Array<uint8_t> paint_matches(std::shared_ptr<ViewGraph> graph, const Array<MatchRecord>& matches,
                             int width, int height) {
  require_frame(width, height);
  const ObjectMatches object = to_object(std::move(graph), matches);
  Plane<uint8_t> mask(width, height);
  {
    py::gil_scoped_release release;
    paint(object, mask);
  }
  return Array<uint8_t>({height, width}, mask.pixels.data());
}

}  // namespace

void bind_scoring(py::module_& module) {
  py::class_<ViewGraph, std::shared_ptr<ViewGraph>>(module, "ViewGraph")
      .def(py::init(&make_graph), "masks"_a, "owners"_a, "regions"_a);
  py::class_<Gam>(module, "Gam")
      .def_readonly("view", &Gam::view)
      .def_readonly("size", &Gam::size)
      .def_property_readonly("members", [](const Gam& gam) {
        return Array<int>(gam.members.size(), gam.members.data());
      });
  py::class_<Instance>(module, "Instance")
      .def_readonly("object", &Instance::object)
      .def_readonly("gams", &Instance::gams)
      .def_readonly("score", &Instance::score)
      .def_readonly("evidence", &Instance::evidence)
      .def_readonly("centre", &Instance::centre)
      .def_readonly("reach", &Instance::reach)
      .def_readonly("accepted", &Instance::accepted);
  py::class_<ConfigurationScore>(module, "ConfigurationScore")
      .def(py::init<Eigen::VectorXf, Eigen::MatrixXf>(), "sizes"_a, "compatibilities"_a)
      .def("__call__", &ConfigurationScore::operator(), "chosen"_a)
      .def("maximise_exactly", &ConfigurationScore::maximise_exactly)
      .def("maximise_genetically", &ConfigurationScore::maximise_genetically, "seed"_a);
  module.def("score", &score_frame, "objects"_a, "width"_a, "height"_a, "options"_a);
  module.def("paint", &paint_matches, "graph"_a, "matches"_a, "width"_a, "height"_a);
}

}  // namespace gam::bindings
