#include "bindings/arrays.hpp"

namespace gam::bindings {
namespace {

constexpr int kMatchColumns = 12;
using RowMajor = Eigen::Matrix<float, 2, 2, Eigen::RowMajor>;

bool all_moderate(const Array<float>& array) {
  return std::all_of(array.data(), array.data() + array.size(),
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

std::vector<Region> to_regions(const Array<float>& regions) {
  std::vector<Region> out(rows_of(regions, 6, "regions must have 6 columns"));
  require(all_moderate(regions), "a region holds an impossible number");
  for (size_t i = 0; i < out.size(); ++i) {
    out[i] = {Vec2(regions.data(i, 0)), RowMajor(regions.data(i, 2))};
    require(out[i].axes.determinant() > 1e-3f, "a region is flat or mirrored");
  }
  return out;
}

Array<float> from_regions(const std::vector<Region>& regions) {
  Array<float> out({regions.size(), size_t(6)});
  for (size_t i = 0; i < regions.size(); ++i) {
    Vec2::Map(out.mutable_data(i, 0)) = regions[i].centre;
    RowMajor::Map(out.mutable_data(i, 2)) = regions[i].axes;
  }
  return out;
}

Matches to_matches(const Array<float>& matches) {
  Matches out(rows_of(matches, kMatchColumns, "matches must have 12 columns"));
  require(all_moderate(matches), "a match holds an impossible number");
  for (size_t i = 0; i < out.size(); ++i) {
    const float* row = matches.data(i, 0);
    out[i] = {
        int(row[0]), {Vec2(row + 1), Vec2(row + 3), RowMajor(row + 5)}, row[9], row[10], row[11]};
    require(out[i].map.linear.determinant() > 1e-6f && out[i].radius > 0.01f,
            "a match is flat or mirrored");
  }
  return out;
}

Array<float> from_matches(const Matches& matches) {
  Array<float> out({matches.size(), size_t(kMatchColumns)});
  for (size_t i = 0; i < matches.size(); ++i) {
    const Match& m = matches[i];
    float* row = out.mutable_data(i, 0);
    row[0] = float(m.view), row[9] = m.radius, row[10] = m.weight, row[11] = m.similarity;
    Vec2::Map(row + 1) = m.map.from;
    Vec2::Map(row + 3) = m.map.to;
    RowMajor::Map(row + 5) = m.map.linear;
  }
  return out;
}

}  // namespace gam::bindings
