#include <numeric>

#include <pybind11/eigen.h>

#include "bindings/arrays.hpp"
#include "shape/claims.hpp"
#include "shape/search.hpp"

namespace gam::bindings {
namespace {

using Release = py::call_guard<py::gil_scoped_release>;

/// An image that is searched many times, with the threads that search it.
struct Scene {
  explicit Scene(int threads) : workers(threads) {}

  const EdgeImage& loaded() const {
    require(image.size() > 0, "the scene has no image yet");
    return image;
  }
  const EdgeImage& loaded_for(const CentredEdges& edges) const {
    require(edges.channels <= loaded().channels(), "these edges need an image in colour");
    return image;
  }

  std::mutex mutex;
  Workers workers;
  EdgeImage image;
};

EdgePoints to_points(const Array<EdgeRecord>& records) {
  EdgePoints points(records.size());
  for (size_t i = 0; i < points.size(); ++i) {
    const auto& [position, normal, contrast, channel, inside, hue, has_hue] = records.data()[i];
    require((Vec2(position).array().abs() < 8192).all() &&
                std::abs(Vec2(normal).norm() - 1) < 0.01f && contrast >= 0 && channel >= 0 &&
                channel <= 2 && std::abs(inside) < 100 && Vec2(hue).norm() < 100,
            "an edge point holds an impossible number");
    points[i] = {Vec2(position), Vec2(normal), contrast,    int(channel),
                 inside,         Vec2(hue),    has_hue != 0};
  }
  return points;
}

Array<EdgeRecord> from_points(const EdgePoints& points) {
  Array<EdgeRecord> records(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    const EdgePoint& p = points[i];
    records.mutable_data()[i] = {{p.position.x(), p.position.y()},
                                 {p.normal.x(), p.normal.y()},
                                 p.contrast,
                                 float(p.channel),
                                 0,
                                 {0, 0},
                                 0};
  }
  return records;
}

bool moderate(std::initializer_list<float> values) {
  return std::all_of(values.begin(), values.end(), [](float v) { return std::abs(v) < 1e5f; });
}

bool is_sound(const Mat2& linear) {
  return linear.determinant() > 1e-4f && linear.norm() < 50 && tilt_of(linear) < 20;
}

SearchRange make_range(const Vec2& centre, const Eigen::Matrix2f& half_axes, const Vec2& arm,
                       std::pair<float, float> angles, std::pair<float, float> scales,
                       const Eigen::Matrix2f& plane_from_shape,
                       const Homography& frame_from_plane) {
  require(moderate({centre.norm(), half_axes.norm(), arm.norm(), angles.first, angles.second}) &&
              angles.first <= angles.second && 0.02f <= scales.first &&
              scales.first <= scales.second && scales.second <= 5,
          "a search range holds an impossible number");
  return {centre,        half_axes,        arm,
          angles.first,  angles.second,    scales.first,
          scales.second, plane_from_shape, frame_from_plane};
}

ShapeModel make_shape(const Array<EdgeRecord>& points, const Array<uint8_t>& isolated,
                      const Array<uint8_t>& image, const Vec2& origin) {
  const EdgePoints edges = to_points(points);
  const ImageRef first = to_image(isolated), second = to_image(image);
  require(first.channels == second.channels && CentredEdges(edges).channels <= first.channels,
          "these edges need an image in colour");
  py::gil_scoped_release release;
  Workers alone(1);
  EdgeImage extended, original;
  extended.build(first, alone), original.build(second, alone);
  return ShapeModel(edges, extended, original, origin);
}

Homography shift(const Vec2& by) { return Eigen::Affine2f(Eigen::Translation2f(by)).matrix(); }

void bind_scene(py::module_& module) {
  py::class_<Scene>(module, "Scene")
      .def(py::init<int>(), "threads"_a)
      .def(
          "load",
          [](Scene& scene, const Array<uint8_t>& image) {
            const ImageRef pixels = to_image(image);
            py::gil_scoped_release release;
            std::lock_guard lock(scene.mutex);
            scene.image.build(pixels, scene.workers);
          },
          "image"_a)
      .def_property_readonly("channels", [](const Scene& s) { return s.loaded().channels(); })
      .def("edges",
           [](Scene& scene) {
             std::lock_guard lock(scene.mutex);
             return from_points(find_edges(scene.loaded(), 0, 0, 2 * scene.image.min_contrast()));
           })
      .def(
          "find",
          [](Scene& scene, const ShapeModel& shape, const SearchRange& range, float min_score,
             Polarity polarity, size_t most, float flex, float lead, float cheap_runs) {
            require(min_score > 0 && min_score <= 1 && most <= 10000 && flex >= 0 && flex < 1,
                    "the minimum score, the count or the flex is out of range");
            std::lock_guard lock(scene.mutex);
            // A parent that was fitted to clutter may put its child beyond the horizon.
            if (!is_sound(range.plane_from_shape) ||
                !is_sound(jacobian(range.frame_from_plane, range.centre))) {
              return std::vector<ShapeFit>();
            }
            return find_shape(shape, scene.loaded_for(*shape.edges()), range,
                              {min_score, polarity, most, flex, lead, cheap_runs}, scene.workers);
          },
          "shape"_a, "range"_a, "min_score"_a, "polarity"_a, "most"_a, "flex"_a = 0, "lead"_a = 1,
          "cheap_runs"_a = 400, Release())
      .def(
          "fit",
          [](Scene& scene, const std::shared_ptr<CentredEdges>& edges, const Homography& motion,
             Polarity polarity, int rounds, float flex, float tolerance) {
            require(edges && moderate({motion.norm()}) && flex >= 0 && flex < 1,
                    "a motion holds an impossible number");
            std::lock_guard lock(scene.mutex);
            return settle(scene.loaded_for(*edges), edges, motion * shift(edges->reference),
                          {polarity, false, rounds ? flex : 0, rounds, 0, tolerance});
          },
          "points"_a, "motion"_a, "polarity"_a, "rounds"_a, "flex"_a = 0, "tolerance"_a = 0,
          Release());
}

Array<float> to_array(const std::vector<float>& values) {
  return Array<float>(values.size(), values.data());
}

}  // namespace

void bind_shapes(py::module_& module) {
  py::enum_<Polarity>(module, "Polarity")
      .value("use", Polarity::kUse)
      .value("ignore_global", Polarity::kIgnoreGlobal)
      .value("ignore_local", Polarity::kIgnoreLocal);
  py::class_<CentredEdges, std::shared_ptr<CentredEdges>>(module, "Points")
      .def(py::init([](const Array<EdgeRecord>& rows) { return CentredEdges(to_points(rows)); }),
           "rows"_a);
  py::class_<SearchRange>(module, "SearchRange")
      .def(py::init(&make_range), "centre"_a, "half_axes"_a, "arm"_a, "angles"_a, "scales"_a,
           "plane_from_shape"_a, "frame_from_plane"_a);
  py::class_<ShapeModel>(module, "Shape")
      .def(py::init(&make_shape), "points"_a, "isolated"_a, "image"_a, "origin"_a)
      .def_property_readonly("levels", &ShapeModel::size)
      .def_property_readonly("radius", &ShapeModel::radius)
      .def_property_readonly("points",
                             [](const ShapeModel& shape) {
                               return std::const_pointer_cast<CentredEdges>(shape.edges());
                             })
      .def_property_readonly("effort", [](const ShapeModel& shape) {
        const int top = shape.size() - 1;
        return float(std::min<size_t>(shape[top].points.size(), kMaxSearchPoints)) /
               (shape.step(top) * float(1 << 2 * top));
      });
  py::class_<ShapeFit>(module, "ShapeFit")
      .def_property_readonly("motion",
                             [](const ShapeFit& fit) -> Eigen::Matrix3d {
                               return fit.motion.cast<double>() *
                                      shift(-fit.edges->reference).cast<double>();
                             })
      .def_property_readonly("pose",
                             [](const ShapeFit& fit) {
                               return std::make_tuple(fit.position().x(), fit.position().y(),
                                                      angle_of(fit.linear()),
                                                      scale_of(fit.linear()));
                             })
      .def_readwrite("score", &ShapeFit::score)
      .def_readonly("spread", &ShapeFit::spread)
      .def_readwrite("covariance", &ShapeFit::covariance)
      .def_property_readonly("agreement",
                             [](const ShapeFit& fit) { return to_array(fit.agreement); });
  py::class_<Claims>(module, "Claims")
      .def(py::init([](int width, int height) {
             require(width > 0 && height > 0 && width <= 8192 && height <= 8192,
                     "the size is out of range");
             return Claims(width, height);
           }),
           "width"_a, "height"_a)
      .def("copy", [](const Claims& claims) { return claims; })
      .def("add", &Claims::add, "fit"_a)
      .def(
          "unclaimed_score",
          [](const Claims& claims, const ShapeFit& fit) {
            const std::vector<float> left = claims.unclaimed(fit);
            return std::accumulate(left.begin(), left.end(), 0.0) / double(left.size());
          },
          "fit"_a)
      .def(
          "unclaimed",
          [](const Claims& claims, const ShapeFit& fit) { return to_array(claims.unclaimed(fit)); },
          "fit"_a);
  bind_scene(module);
}

}  // namespace gam::bindings
