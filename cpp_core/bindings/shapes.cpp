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

  std::mutex mutex;
  Workers workers;
  EdgeImage image;
};

/// Edge points that the core has checked.
struct Points {
  EdgePoints list;
};

Points to_points(const Array<EdgeRecord>& records) {
  Points points{EdgePoints(records.size())};
  for (size_t i = 0; i < points.list.size(); ++i) {
    const EdgeRecord& record = records.data()[i];
    const EdgePoint& p =
        points.list[i] = {Vec2(record.position), Vec2(record.normal), record.contrast};
    require((p.position.array().abs() < 8192).all() && std::abs(p.normal.norm() - 1) < 0.01f &&
                p.contrast >= 0,
            "an edge point holds an impossible number");
  }
  return points;
}

Array<EdgeRecord> from_points(const EdgePoints& points) {
  Array<EdgeRecord> records(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    const auto& [position, normal, contrast] = points[i];
    records.mutable_data()[i] = {{position.x(), position.y()}, {normal.x(), normal.y()}, contrast};
  }
  return records;
}

bool moderate(std::initializer_list<float> values) {
  return std::all_of(values.begin(), values.end(), [](float v) { return std::abs(v) < 1e5f; });
}

SearchRange make_range(const Vec2& centre, const Eigen::Matrix2f& half_axes, const Vec2& arm,
                       std::pair<float, float> angles, std::pair<float, float> scales) {
  require(moderate({centre.norm(), half_axes.norm(), arm.norm(), angles.first, angles.second}) &&
              angles.first <= angles.second && 0.2f <= scales.first &&
              scales.first <= scales.second && scales.second <= 5,
          "a search range holds an impossible number");
  return {centre, half_axes, arm, angles.first, angles.second, scales.first, scales.second};
}

ShapeModel make_shape(const Array<EdgeRecord>& points, const Array<uint8_t>& isolated,
                      const Array<uint8_t>& image) {
  const Points edges = to_points(points);
  const ImageRef first = to_image(isolated), second = to_image(image);
  py::gil_scoped_release release;
  Workers alone(1);
  EdgeImage extended, original;
  extended.build(first, alone), original.build(second, alone);
  return ShapeModel(edges.list, extended, original);
}

void bind_scene(py::module_& module) {
  py::class_<Scene>(module, "Scene")
      .def(py::init<int>(), "threads"_a)
      .def(
          "load",
          [](Scene& scene, const Array<uint8_t>& grey) {
            const ImageRef pixels = to_image(grey);
            py::gil_scoped_release release;
            std::lock_guard lock(scene.mutex);
            scene.image.build(pixels, scene.workers);
          },
          "grey"_a)
      .def("edges",
           [](Scene& scene) {
             std::lock_guard lock(scene.mutex);
             return from_points(find_edges(scene.loaded(), 0, 2 * scene.image.min_contrast()));
           })
      .def(
          "find",
          [](Scene& scene, const ShapeModel& shape, const SearchRange& range, float min_score,
             Polarity polarity, size_t most) {
            require(min_score > 0 && min_score <= 1 && most <= 10000,
                    "the minimum score or the count is out of range");
            std::lock_guard lock(scene.mutex);
            return find_shape(shape, scene.loaded(), range, {min_score, polarity, most},
                              scene.workers);
          },
          "shape"_a, "range"_a, "min_score"_a, "polarity"_a, "most"_a, Release())
      .def(
          "fit",
          [](Scene& scene, const Points& points, std::array<float, 4> pose, Polarity polarity,
             int rounds) {
            require(moderate({pose[0], pose[1], pose[2]}) && pose[3] > 0.1f && pose[3] < 10,
                    "a pose holds an impossible number");
            std::lock_guard lock(scene.mutex);
            return fit_shape(scene.loaded(), points.list, {{pose[0], pose[1]}, pose[2], pose[3]},
                             {polarity, false, rounds});
          },
          "points"_a, "pose"_a, "polarity"_a, "rounds"_a, Release());
}

const ShapeFit& matching(const Points& points, const ShapeFit& fit) {
  require(points.list.size() == fit.agreement.size(), "the fit is of other points");
  return fit;
}

}  // namespace

void bind_shapes(py::module_& module) {
  py::enum_<Polarity>(module, "Polarity")
      .value("use", Polarity::kUse)
      .value("ignore_global", Polarity::kIgnoreGlobal)
      .value("ignore_local", Polarity::kIgnoreLocal);
  py::class_<Points>(module, "Points").def(py::init(&to_points), "rows"_a);
  py::class_<SearchRange>(module, "SearchRange")
      .def(py::init(&make_range), "centre"_a, "half_axes"_a, "arm"_a, "angles"_a, "scales"_a);
  py::class_<ShapeModel>(module, "Shape")
      .def(py::init(&make_shape), "points"_a, "isolated"_a, "image"_a)
      .def_property_readonly("levels", &ShapeModel::size)
      .def_property_readonly("radius", &ShapeModel::radius)
      .def_property_readonly("points",
                             [](const ShapeModel& shape) { return Points{shape[0].points}; })
      .def_property_readonly("effort", [](const ShapeModel& shape) {
        const int top = shape.size() - 1;
        return float(std::min(shape[top].points.size(), kMaxSearchPoints)) /
               (shape.step(top) * float(1 << 2 * top));
      });
  py::class_<ShapeFit>(module, "ShapeFit")
      .def_property_readonly("pose",
                             [](const ShapeFit& fit) {
                               return std::make_tuple(fit.pose.position.x(), fit.pose.position.y(),
                                                      fit.pose.angle, fit.pose.scale);
                             })
      .def_readonly("score", &ShapeFit::score)
      .def_readonly("covariance", &ShapeFit::covariance)
      .def_property_readonly("agreement", [](const ShapeFit& fit) {
        return Array<float>(fit.agreement.size(), fit.agreement.data());
      });
  py::class_<Claims>(module, "Claims")
      .def(py::init([](int width, int height) {
             require(width > 0 && height > 0 && width <= 8192 && height <= 8192,
                     "the size is out of range");
             return Claims(width, height);
           }),
           "width"_a, "height"_a)
      .def("copy", [](const Claims& claims) { return claims; })
      .def(
          "add",
          [](Claims& claims, const Points& points, const ShapeFit& fit) {
            claims.add(points.list, matching(points, fit));
          },
          "points"_a, "fit"_a)
      .def(
          "unclaimed",
          [](const Claims& claims, const Points& points, const ShapeFit& fit) {
            const auto left = claims.unclaimed(points.list, matching(points, fit));
            return Array<float>(left.size(), left.data());
          },
          "points"_a, "fit"_a);
  bind_scene(module);
}

}  // namespace gam::bindings
