#include <numeric>

#include "bindings/arrays.hpp"
#include "matching/connect.hpp"
#include "matching/matcher.hpp"

namespace gam::bindings {
namespace {

py::tuple find_features(const Array<uint8_t>& image, const Array<float>& inset) {
  const ImageRef pixels = to_image(image);
  const Plane<float> room = to_plane(inset);
  std::vector<Feature> features;
  {
    py::gil_scoped_release release;
    Workers alone(1);
    Pyramid pyramid;
    pyramid.build(pixels, alone);
    auto keypoints = detect_keypoints(pyramid, 0, pixels.height, alone);
    const auto at_edge = [&](const Keypoint& k) { return room.at(k.centre) < 1.5f * k.sigma; };
    keypoints.erase(std::remove_if(keypoints.begin(), keypoints.end(), at_edge), keypoints.end());
    features = describe(pyramid, keypoints, alone);
  }
  std::vector<Region> regions;
  Array<uint8_t> descriptors({features.size(), size_t(kDescriptorSize)});
  Array<float> strengths(features.size());
  for (size_t i = 0; i < features.size(); ++i) {
    regions.push_back(features[i].region);
    std::copy_n(features[i].descriptor.data(), kDescriptorSize, descriptors.mutable_data(i, 0));
    strengths.mutable_at(i) = features[i].strength;
  }
  return py::make_tuple(from_regions(regions), descriptors, strengths);
}

void check_features(const Array<RegionRecord>& regions, const Array<uint8_t>& descriptors,
                    int width, int height) {
  require(width <= kMaxImageSide && height <= kMaxImageSide, "a view is too large");
  const std::vector<Region> shapes = to_regions(regions);
  require(
      rows_of(descriptors, kDescriptorSize, "descriptors must have 64 columns") == shapes.size(),
      "each region needs one descriptor");
  require(std::accumulate(descriptors.data(), descriptors.data() + descriptors.size(), 0,
                          std::bit_or()) < 128,
          "descriptors must lie in 0..127");
  for (const auto& [centre, axes] : shapes) {
    require(centre.minCoeff() >= 0 && centre.x() < width && centre.y() < height,
            "a feature lies outside its view");
  }
}

std::shared_ptr<View> make_view(const Array<uint8_t>& image, const Array<uint16_t>& inset,
                                const Array<RegionRecord>& regions,
                                const Array<uint8_t>& descriptors) {
  const ImageRef pixels = to_image(image);
  require(std::min(pixels.width, pixels.height) >= kMinImageSide, "a view is too small");
  auto view = std::make_shared<View>(pixels);
  view->inset = to_plane(inset);
  require(view->inset.width == pixels.width && view->inset.height == pixels.height,
          "a view and its mask differ in size");
  check_features(regions, descriptors, pixels.width, pixels.height);
  view->regions = regions.data();
  view->descriptors = reinterpret_cast<const Descriptor*>(descriptors.data());
  view->features = size_t(regions.size());
  view->owner = std::shared_ptr<py::tuple>(
      new py::tuple(py::make_tuple(image, regions, descriptors)), [](py::tuple* arrays) {
        py::gil_scoped_acquire acquire;
        delete arrays;
      });
  return view;
}

std::shared_ptr<Model> make_model(const std::vector<std::shared_ptr<View>>& views,
                                  std::shared_ptr<ViewGraph> graph) {
  require(graph && graph->size() == int(views.size()), "the graph needs one mask for each view");
  for (int i = 0; i < graph->size(); ++i) {
    const auto& mask = graph->silhouette(i).mask;
    require(
        views[i] && views[i]->inset.width == mask.width && views[i]->inset.height == mask.height,
        "a view and its mask differ in size");
  }
  return std::make_shared<Model>(Model{{views.begin(), views.end()}, std::move(graph)});
}

py::list from_match_lists(const std::vector<Matches>& lists) {
  py::list out;
  for (const Matches& matches : lists) out.append(from_matches(matches));
  return out;
}

py::tuple match(Matcher& matcher, const Array<uint8_t>& image, bool track, bool in_bands) {
  const ImageRef pixels = to_image(image);
  FrameMatches found;
  {
    py::gil_scoped_release release;
    found = matcher.match(pixels, track, in_bands);
  }
  return py::make_tuple(from_match_lists(found.objects), found.stats.ms, found.stats.counts);
}

}  // namespace

void bind_matching(py::module_& module) {
  module.def("find_features", &find_features, "image"_a, "inset"_a);
  module.def("check_features", &check_features, "regions"_a, "descriptors"_a, "width"_a,
             "height"_a);
  py::class_<View, std::shared_ptr<View>>(module, "View")
      .def(py::init(&make_view), "image"_a, "inset"_a, "regions"_a, "descriptors"_a);
  py::class_<Model, std::shared_ptr<Model>>(module, "Model")
      .def(py::init(&make_model), "views"_a, "graph"_a);

  py::class_<Connector>(module, "Connector")
      .def(py::init([](std::shared_ptr<Model> model, int threads) {
             py::gil_scoped_release release;
             return std::make_unique<Connector>(std::move(model), threads);
           }),
           "model"_a.none(false), "threads"_a)
      .def("explore", &Connector::explore, "target"_a, "sources"_a,
           py::call_guard<py::gil_scoped_release>())
      .def("consistent_matches", [](Connector& connector) {
        std::vector<Matches> found;
        {
          py::gil_scoped_release release;
          found = connector.consistent_matches();
        }
        return from_match_lists(found);
      });

  py::class_<Matcher>(module, "Matcher")
      .def(py::init([](const std::vector<std::shared_ptr<Model>>& models, int threads,
                       const MatchOptions& options) {
             require(std::count(models.begin(), models.end(), nullptr) == 0, "a model is None");
             py::gil_scoped_release release;
             return std::make_unique<Matcher>(Library(models.begin(), models.end()), threads,
                                              options);
           }),
           "models"_a, "threads"_a, "options"_a)
      .def("match", &match, "image"_a, "track"_a, "in_bands"_a = false);
}

}  // namespace gam::bindings
