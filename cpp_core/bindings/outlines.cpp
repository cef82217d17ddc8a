#include <pybind11/eigen.h>

#include "bindings/arrays.hpp"
#include "outline/finder.hpp"

namespace gam::bindings {
namespace {

using Shared = std::shared_ptr<OutlineModel>;

constexpr int kProbes = 32;

/// All fields are floats, so that a message can carry the bytes.
struct OutlineRecord {
  float pose[3][4];
  float viewpoint;  ///< -1 if the fit has run away.
  float information[6][6];
  /// Points all over the surface, as x/z and y/z. Those that depth shows to be hidden are left out.
  float probes[kProbes][2];
  float area;  ///< Of the visible surface, in the same units.
  Measures measures;
};

bool all_finite(const Array<float>& array) {
  return std::all_of(array.data(), array.data() + array.size(),
                     [](float v) { return std::abs(v) < 1e6f; });
}

Mesh to_mesh(const Array<float>& vertices, const Array<int32_t>& faces) {
  Mesh mesh;
  const size_t count = rows_of(vertices, 3, "vertices must have 3 columns");
  require(all_finite(vertices), "a vertex holds an impossible number");
  require(std::all_of(faces.data(), faces.data() + faces.size(),
                      [&](int32_t index) { return size_t(index) < count; }),
          "a face names a vertex that does not exist");
  for (size_t i = 0; i < count; ++i) mesh.vertices.emplace_back(vertices.data() + 3 * i);
  for (size_t i = 0; i < rows_of(faces, 3, "faces must have 3 columns"); ++i)
    mesh.faces.emplace_back(faces.data() + 3 * i);
  return mesh;
}

Pinhole to_pinhole(const Eigen::Matrix3d& matrix) {
  require(matrix.allFinite() && matrix(0, 0) > 0 && matrix(1, 1) > 0, "an impossible camera");
  return {Vec2(matrix(0, 0), matrix(1, 1)), Vec2(matrix(0, 2), matrix(1, 2))};
}

void set_colours(OutlineModel& model, const Array<uint8_t>& colours) {
  std::vector<Tone> tones, greys;
  for (size_t i = 0; i < rows_of(colours, 3, "colours must have 3 columns"); ++i) {
    const uint8_t* bgr = colours.data() + 3 * i;
    const int grey = (29 * bgr[0] + 150 * bgr[1] + 77 * bgr[2]) >> 8;
    tones.push_back(tone_of(bgr[0], bgr[1], bgr[2]));
    greys.push_back(tone_of(grey, grey, grey));
  }
  model.colours = ColourHistogram(tones, 1);
  model.greys = ColourHistogram(greys, 1);
}

std::shared_ptr<OutlineModel> of_mesh(const Array<float>& vertices, const Array<int32_t>& faces,
                                      const Array<SampleRecord>& samples,
                                      const Array<uint8_t>& colours,
                                      const std::vector<Vec3>& searched, int threads) {
  const Mesh mesh = to_mesh(vertices, faces);
  require(!mesh.faces.empty(), "a mesh needs faces");
  std::vector<SurfacePoint> points;
  for (const SampleRecord* s = samples.data(); s < samples.data() + samples.size(); ++s) {
    const auto byte = [&](int channel) {
      return int(std::min(255.f, std::max(0.f, s->colour[channel])));
    };
    points.push_back({Vec3(s->position), Vec3(s->normal), tone_of(byte(0), byte(1), byte(2))});
    require(points.back().position.allFinite() && points.back().normal.allFinite(),
            "a sample holds an impossible number");
  }
  std::shared_ptr<OutlineModel> model;
  {
    py::gil_scoped_release release;
    Workers workers(threads);
    model = std::make_shared<OutlineModel>(mesh, std::move(points), searched, workers);
  }
  set_colours(*model, colours);
  return model;
}

std::shared_ptr<OutlineModel> of_photos(
    const std::vector<std::tuple<Array<uint8_t>, Array<uint8_t>, float, bool>>& photos,
    const Array<uint8_t>& colours) {
  std::vector<Viewpoint> viewpoints;
  std::vector<Vec2> centres(photos.size());
  std::vector<bool> searched;
  for (const auto& [image, mask, metres, is_searched] : photos) {
    searched.push_back(is_searched);
    const ImageRef pixels = to_image(image);
    const Plane<uint8_t> plane = to_plane(mask);
    require(plane.width == pixels.width && plane.height == pixels.height,
            "a view and its mask differ in size");
    viewpoints.push_back(view_of_photo(pixels, plane, centres[viewpoints.size()]));
    viewpoints.back().metres = metres;
  }
  auto model = std::make_shared<OutlineModel>(std::move(viewpoints), searched);
  model->centres = centres;
  set_colours(*model, colours);
  return model;
}

py::tuple render(const Array<float>& vertices, const Array<int32_t>& faces,
                 const Eigen::Matrix4d& camera_from_object, const Eigen::Matrix3d& matrix,
                 int width, int height) {
  require(std::min(width, height) > 0 && std::max(width, height) <= 8192 &&
              camera_from_object.allFinite(),
          "an impossible size or pose");
  const Mesh mesh = to_mesh(vertices, faces);
  const Pinhole camera = to_pinhole(matrix);
  Raster raster{{width, height}, {}};
  {
    py::gil_scoped_release release;
    rasterise(mesh, Eigen::Isometry3f(camera_from_object.cast<float>()), camera, raster);
  }
  return py::make_tuple(Array<float>({height, width}, raster.depth.pixels.data()),
                        Array<int>({height, width}, raster.face.pixels.data()));
}

OutlineRecord record_of(const OutlineModel& model, const OutlineScene& scene,
                        const OutlineFit& fit) {
  const auto& [pose, viewpoint] = fit.fitted.state;
  OutlineRecord record{{}, -1, {}, {}, 0, fit.measures};
  if (viewpoint < 0 || model.viewpoint(viewpoint).surface.empty()) return record;
  record.viewpoint = float(viewpoint);
  Eigen::Matrix<float, 3, 4, Eigen::RowMajor>::Map(record.pose[0]) = pose.affine().cast<float>();
  Eigen::Matrix<float, 6, 6>::Map(record.information[0]) = fit.fitted.information.cast<float>();
  const Viewpoint& view = model.viewpoint(viewpoint);
  const Projected points(view.surface, 2 * kProbes, pose, scene.camera());
  std::vector<Vec2> visible;
  for (int i = 0; i < points.size(); ++i) {
    const Vec2 pixel(points.at.x[i], points.at.y[i]);
    const float seen = model.has_mesh && scene.has_depth() ? scene.depth().at(pixel) : 0;
    if (seen == 0 || seen > points.depth[i] - clearance(model.radius, seen) || i == 0)
      visible.push_back(scene.camera().ray(pixel).head<2>());
  }
  for (size_t i = 0; i < kProbes; ++i) Vec2::Map(record.probes[i]) = visible[i % visible.size()];
  const float scale =
      pixels_per_unit(pose, model.has_mesh, scene.camera()) / scene.camera().focal.x();
  record.area = view.area * square(scale) * float(visible.size()) / float(points.size());
  return record;
}

OutlineState to_state(const Shared& model, const Eigen::Matrix<double, 3, 4>& pose,
                      size_t viewpoint) {
  require(model && pose.allFinite() && pose(2, 3) > 0 && viewpoint < model->viewpoints(),
          "an impossible start");
  OutlineState state{Pose::Identity(), int(viewpoint)};
  state.pose.affine() = pose;
  return state;
}

/// One call at a time, since they release the GIL.
struct Finder {
  OutlineFinder finder;
  std::mutex mutex;

  template <typename Call>
  auto locked(const Call& call) {
    py::gil_scoped_release release;
    std::lock_guard lock(mutex);
    return call();
  }

  void load(const Array<uint8_t>& image, const std::optional<Array<float>>& depth,
            const Eigen::Matrix3d& matrix) {
    const ImageRef pixels = to_image(image);
    require(!depth ||
                (depth->size() == py::ssize_t(pixels.width) * pixels.height && all_finite(*depth)),
            "depth must be finite, and of the image's size");
    const Pinhole camera = to_pinhole(matrix);
    locked([&] { finder.load(pixels, depth ? depth->data() : nullptr, camera); });
  }

  using Rough = std::optional<std::pair<Eigen::Matrix<double, 3, 4>, size_t>>;

  py::tuple search(
      const std::vector<std::tuple<Shared, Ranking, Eigen::Vector4f, float, Rough>>& asked) {
    std::vector<SearchRequest> requests;
    for (const auto& [model, ranking, box, effort, rough] : asked) {
      require(model && effort > 0 && effort <= 16, "an impossible request");
      requests.push_back({model, ranking, {Vec2(box.head<2>()), Vec2(box.tail<2>())}, effort, {}});
      if (rough) requests.back().rough = to_state(model, rough->first, rough->second);
    }
    Stats stats;
    std::vector<std::vector<OutlineRecord>> records(requests.size());
    locked([&] {
      const auto fits = finder.search(requests, stats);
      for (size_t r = 0; r < fits.size(); ++r) {
        for (const OutlineFit& fit : fits[r]) {
          const OutlineRecord record = record_of(*requests[r].model, finder.scene(), fit);
          if (record.viewpoint >= 0) records[r].push_back(record);
        }
      }
    });
    py::list lists;
    for (const auto& own : records) lists.append(Array<OutlineRecord>(own.size(), own.data()));
    return py::make_tuple(lists, stats.ms, stats.counts);
  }

  Array<OutlineRecord> fit(
      const std::vector<std::tuple<Shared, Eigen::Matrix<double, 3, 4>, size_t, const Cue*>>&
          given) {
    std::vector<Start> starts;
    for (const auto& [model, pose, viewpoint, cue] : given) {
      starts.push_back({model, to_state(model, pose, viewpoint), cue});
    }
    std::vector<OutlineRecord> records;
    locked([&] {
      for (const OutlineFit& fit : finder.fit(starts))
        records.push_back(record_of(*starts[records.size()].model, finder.scene(), fit));
    });
    return Array<OutlineRecord>(records.size(), records.data());
  }
};

}  // namespace

void bind_outlines(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(
      Measures, size, response, slender, in_frame, stretch, zoom, coloured, edge, edge_weakest,
      edge_strongest, edge_coloured, edge_lead, contrast, clutter, runs_on, inner_edge, colour_rim,
      colour_beside, colour_around, colour_inside, colour_likely, colour_spills, colour_leaks,
      shading, pattern, brightness_error, brightness_misfit, print_missing, exposure, cast,
      hue_turn, hue_error, hue_misfit, hue_pattern, palette, proportions, detail_error, depth_known,
      depth_agrees, depth_beyond, depth_hides, depth_step, size_error);
  PYBIND11_NUMPY_DTYPE(OutlineRecord, pose, viewpoint, information, probes, area, measures);
  module.def("sphere_directions", &sphere_directions, "count"_a);
  module.def("clearance", &clearance, "radius"_a, "depth"_a);
  module.attr("OUTLINE") = py::dtype::of<OutlineRecord>();
  module.def("render", &render, "vertices"_a, "faces"_a, "camera_from_object"_a, "matrix"_a,
             "width"_a, "height"_a);

  py::class_<OutlineModel, std::shared_ptr<OutlineModel>>(module, "OutlineModel")
      .def_static("of_mesh", &of_mesh, "vertices"_a, "faces"_a, "samples"_a, "colours"_a,
                  "searched"_a, "threads"_a)
      .def_static("of_photos", &of_photos, "photos"_a, "colours"_a)
      .def_readwrite("colour_prior", &OutlineModel::colour_prior)
      .def_property_readonly("viewpoints", &OutlineModel::viewpoints)
      .def_readonly("centres", &OutlineModel::centres);

  py::class_<Finder>(module, "OutlineFinder")
      .def(py::init([](int threads, const OutlineOptions& options) {
             return new Finder{{threads, options}, {}};
           }),
           "threads"_a, "options"_a)
      .def("load", &Finder::load, "image"_a, "depth"_a, "matrix"_a)
      .def(
          "set_mask",
          [](Finder& own, const Shared& model, const Array<uint8_t>& mask) {
            const Plane<uint8_t> plane = to_plane(mask);
            own.locked([&] { own.finder.set_mask(model, plane); });
          },
          py::arg("model").none(false), "mask"_a)
      .def("search", &Finder::search, "requests"_a)
      .def("fit", &Finder::fit, "starts"_a);
}

}  // namespace gam::bindings
