#include "bindings/linkages.hpp"

#include <pybind11/eigen.h>

#include "linkage/linkage.hpp"

namespace gam::bindings {
namespace {

using Release = py::call_guard<py::gil_scoped_release>;
using State = std::pair<Eigen::Matrix4d, Eigen::VectorXd>;
using LinkRow = std::tuple<int, bool, Eigen::Vector3d, Eigen::Vector3d, std::pair<double, double>>;

DepthFrame make_frame(const Array<uint8_t>& image, const Array<float>& depth,
                      const Eigen::Matrix3f& matrix) {
  const ImageRef pixels = to_image(image);
  DepthFrame frame{{matrix.diagonal().head<2>(), matrix.col(2).head<2>()}, to_plane(depth), {}};
  require(pixels.channels == 3 && pixels.width == frame.depth.width &&
              pixels.height == frame.depth.height,
          "expected a BGR image of the depth's size");
  frame.colour.resize(pixels.width, pixels.height);
  std::copy_n(pixels.pixels, 3 * frame.colour.pixels.size(), frame.colour.pixels[0].data());
  frame.is_grey = std::all_of(frame.colour.pixels.begin(), frame.colour.pixels.end(),
                              [](const auto& own) { return own.minCoeff() == own.maxCoeff(); });
  return frame;
}

std::vector<Contour> to_contours(const Array<ContourRecord>& records) {
  std::vector<Contour> contours;
  for (py::ssize_t i = 0; i < records.size(); ++i) {
    const auto& [position, normal, outward, contrast, polarity] = records.data()[i];
    contours.push_back({Vec3(position), Vec3(normal), Vec3(outward), contrast, polarity});
  }
  return contours;
}

Body make_body(const Array<SampleRecord>& surfels, const Array<ContourRecord>& contours) {
  require(surfels.size() > 0, "a body needs a surfel");
  Body body{{}, to_contours(contours)};
  for (py::ssize_t i = 0; i < surfels.size(); ++i) {
    const auto& [position, normal, colour] = surfels.data()[i];
    body.surfels.push_back({Vec3(position), Vec3(normal), Vec3(colour)});
  }
  return body;
}

Linkage make_linkage(std::vector<Body> bodies, const std::vector<LinkRow>& rows) {
  require(bodies.size() == rows.size() + 1, "each body but the first needs a joint");
  Linkage linkage{std::move(bodies), {}};
  for (const auto& [parent, turns, point, direction, range] : rows) {
    require(parent >= 0 && parent <= int(linkage.links.size()) && range.first <= range.second &&
                range.second - range.first < 1e5,
            "a joint needs an earlier body and a range");
    linkage.links.push_back(
        {parent, turns, point, direction.normalized(), range.first, range.second});
  }
  return linkage;
}

LinkageState to_state(const Linkage& linkage, const State& state) {
  require(state.second.size() == int(linkage.links.size()), "each joint needs a position");
  return {Pose(state.first), state.second};
}

State from_state(const LinkageState& state) {
  return {state.camera_from_object.matrix(), state.positions};
}

int checked(const Linkage& linkage, int body) {
  require(body >= 0 && body < int(linkage.bodies.size()), "no such body");
  return body;
}

template <typename Point>
Array<int8_t> verdicts(const DepthFrame& frame, const Eigen::Isometry3f& pose,
                       const std::vector<Point>& points, size_t most) {
  Array<int8_t> found(std::min(points.size(), most));
  for (py::ssize_t i = 0; i < found.size(); ++i)
    found.mutable_data()[i] = int8_t(judge(frame, pose, points[i]));
  return found;
}

}  // namespace

void bind_linkages(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(ContourRecord, position, normal, outward, contrast, polarity);
  module.attr("CONTOUR") = py::dtype::of<ContourRecord>();
  py::class_<Body>(module, "Body").def(py::init(&make_body), "surfels"_a, "contours"_a);
  py::class_<Linkage>(module, "Linkage")
      .def(py::init(&make_linkage), "bodies"_a, "joints"_a)
      .def("poses",
           [](const Linkage& linkage, const State& state) {
             std::vector<Eigen::Matrix4d> poses;
             for (const Pose& pose : linkage.poses(to_state(linkage, state)))
               poses.push_back(pose.matrix());
             return poses;
           })
      .def("jacobian", [](const Linkage& linkage, const State& state, int body) -> Eigen::MatrixXd {
        return linkage.jacobian(linkage.poses(to_state(linkage, state)), checked(linkage, body));
      });
  py::class_<LinkageFit>(module, "LinkageFit")
      .def_property_readonly("state", [](const LinkageFit& fit) { return from_state(fit.state); })
      .def_readonly("information", &LinkageFit::information)
      .def_property_readonly("sums", [](const LinkageFit& fit) {
        std::vector<std::pair<Mat6d, Vec6d>> sums;
        for (const NormalEquations& own : fit.sums) sums.emplace_back(own.hessian, own.gradient);
        return sums;
      });
  py::class_<DepthFrame>(module, "DepthFrame")
      .def(py::init(&make_frame), "image"_a, "depth"_a, "matrix"_a)
      .def("judge",
           [](const DepthFrame& frame, const Body& body, const Eigen::Matrix4f& pose, size_t most) {
             const Eigen::Isometry3f own(pose);
             return std::make_pair(verdicts(frame, own, body.surfels, most),
                                   verdicts(frame, own, body.contours, most));
           })
      .def("score",
           [](const DepthFrame& frame, const Body& body, const Eigen::Matrix4f& pose) {
             return rough_score(frame, Eigen::Isometry3f(pose), body, 300, 1);
           })
      .def("judge_all",
           [](const DepthFrame& frame, const Linkage& linkage, const State& state, size_t most) {
             std::vector<std::tuple<Array<int8_t>, Array<int8_t>, float>> found;
             Cover cover(frame);
             for (const Pose& own : linkage.poses(to_state(linkage, state))) {
               const Body& body = linkage.bodies[found.size()];
               const Eigen::Isometry3f pose = own.cast<float>();
               Array<int8_t> surfels(std::min(body.surfels.size(), most));
               for (py::ssize_t i = 0; i < surfels.size(); ++i)
                 surfels.mutable_data()[i] = int8_t(cover.judge(pose, body.surfels[i]));
               found.emplace_back(surfels, verdicts(frame, pose, body.contours, most),
                                  rough_score(frame, pose, body, 300, 1, &cover));
               if (found.size() < linkage.bodies.size()) cover.add(pose, body);
             }
             return found;
           })
      .def(
          "fit",
          [](const DepthFrame& frame, const Linkage& linkage, const State& state,
             const std::vector<float>& leeways, size_t count, bool any_thickness) {
            require(!leeways.empty(), "a fit needs a round");
            return fit_linkage(frame, linkage, to_state(linkage, state), leeways, count,
                               any_thickness);
          },
          "linkage"_a, "state"_a, "leeways"_a, "count"_a, "any_thickness"_a = false, Release())
      .def(
          "sweep",
          [](const DepthFrame& frame, const Linkage& linkage, const State& state, int body) {
            const Pose held = linkage.poses(to_state(linkage, state))[checked(linkage, body)];
            return from_state(sweep(frame, linkage, body, held, state.second).first);
          },
          Release())
      .def("search", [](const DepthFrame& frame, const Linkage& linkage, int body,
                        const Array<ContourRecord>& records, size_t most) {
        const std::vector<Contour> seen = to_contours(records);
        py::gil_scoped_release release;
        std::vector<State> states;
        for (const LinkageState& own : search(frame, linkage, checked(linkage, body), seen, most))
          states.push_back(from_state(own));
        return states;
      });
}

}  // namespace gam::bindings
