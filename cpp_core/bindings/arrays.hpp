// NumPy arrays in and out. Every shape, index and number is checked on the way in.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "base/match.hpp"
#include "bindings/records.hpp"
#include "image/plane.hpp"

namespace gam::bindings {

namespace py = pybind11;
using namespace py::literals;

template <typename T>
using Array = py::array_t<T, py::array::c_style>;

void require(bool condition, const char* message);

/// Checks that `array` has the shape (n, columns), and returns n.
size_t rows_of(const py::array& array, int columns, const char* message);

ImageRef to_image(const Array<uint8_t>& image);

template <typename T>
Plane<T> to_plane(const Array<T>& array) {
  require(array.ndim() == 2 && array.shape(0) <= 8192 && array.shape(1) <= 8192,
          "expected a 2-D array of up to 8192 pixels a side");
  Plane<T> plane(int(array.shape(1)), int(array.shape(0)));
  std::copy_n(array.data(), plane.pixels.size(), plane.pixels.data());
  return plane;
}

std::vector<Region> to_regions(const Array<RegionRecord>& regions);
Array<RegionRecord> from_regions(const std::vector<Region>& regions);

Matches to_matches(const Array<MatchRecord>& matches);
Array<MatchRecord> from_matches(const Matches& matches);

void bind_records(py::module_& module);
void bind_options(py::module_& module);
void bind_geometry(py::module_& module);
void bind_kernels(py::module_& module);
void bind_matching(py::module_& module);
void bind_outlines(py::module_& module);
void bind_scoring(py::module_& module);
void bind_shapes(py::module_& module);
void bind_two_view(py::module_& module);

}  // namespace gam::bindings
