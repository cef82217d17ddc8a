#include "bindings/arrays.hpp"

namespace gam::bindings {
namespace {

using RowMajor = Eigen::Matrix<float, 2, 2, Eigen::RowMajor>;

/// For records of floats alone.
template <typename Record>
bool all_moderate(const Array<Record>& array) {
  const auto* values = reinterpret_cast<const float*>(array.data());
  return std::all_of(values, values + array.nbytes() / sizeof(float),
                     [](float v) { return std::abs(v) < 1e5f; });
}

}  // namespace

void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

size_t rows_of(const py::array& array, int columns, const char* message) {
  require(array.ndim() == 2 && array.shape(1) == columns, message);
  return size_t(array.shape(0));
}

ImageRef to_image(const Array<uint8_t>& image) {
  require(image.ndim() == 2 || (image.ndim() == 3 && image.shape(2) == 3),
          "an image must have one or three channels");
  return {image.data(), int(image.shape(1)), int(image.shape(0)), image.ndim() == 2 ? 1 : 3};
}

std::vector<Region> to_regions(const Array<RegionRecord>& regions) {
  require(regions.ndim() == 1 && all_moderate(regions), "a region holds an impossible number");
  std::vector<Region> out(regions.size());
  for (size_t i = 0; i < out.size(); ++i) {
    out[i] = regions.data()[i].region();
    require(out[i].axes.determinant() > 1e-3f, "a region is flat or mirrored");
  }
  return out;
}

Array<RegionRecord> from_regions(const std::vector<Region>& regions) {
  Array<RegionRecord> out(regions.size());
  std::transform(regions.begin(), regions.end(), out.mutable_data(), RegionRecord::of);
  return out;
}

Matches to_matches(const Array<MatchRecord>& matches) {
  require(matches.ndim() == 1 && all_moderate(matches), "a match holds an impossible number");
  Matches out(matches.size());
  for (size_t i = 0; i < out.size(); ++i) {
    const MatchRecord& m = matches.data()[i];
    const LocalMap map{Vec2(m.view_point), Vec2(m.frame_point), RowMajor(m.linear[0])};
    require(map.linear.determinant() > 1e-6f && m.radius > 0.01f, "a match is flat or mirrored");
    out[i] = {int(m.view), map, m.radius, m.weight, m.similarity};
  }
  return out;
}

Array<MatchRecord> from_matches(const Matches& matches) {
  Array<MatchRecord> out(matches.size());
  for (size_t i = 0; i < matches.size(); ++i) {
    const Match& m = matches[i];
    MatchRecord& record = out.mutable_data()[i];
    record = {float(m.view), {}, {}, {}, m.radius, m.weight, m.similarity};
    Vec2::Map(record.view_point) = m.map.from;
    Vec2::Map(record.frame_point) = m.map.to;
    RowMajor::Map(record.linear[0]) = m.map.linear;
  }
  return out;
}

void bind_records(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(MatchRecord, view, view_point, frame_point, linear, radius, weight,
                       similarity);
  PYBIND11_NUMPY_DTYPE(RegionRecord, centre, axes);
  PYBIND11_NUMPY_DTYPE(OwnerRecord, track, view);
  PYBIND11_NUMPY_DTYPE(EdgeRecord, position, normal, contrast, channel, inside, hue, has_hue);
  PYBIND11_NUMPY_DTYPE(SampleRecord, position, normal, colour);
  module.attr("SAMPLE") = py::dtype::of<SampleRecord>();
  module.attr("MATCH") = py::dtype::of<MatchRecord>();
  module.attr("REGION") = py::dtype::of<RegionRecord>();
  module.attr("OWNER") = py::dtype::of<OwnerRecord>();
  module.attr("EDGE") = py::dtype::of<EdgeRecord>();
}

}  // namespace gam::bindings
