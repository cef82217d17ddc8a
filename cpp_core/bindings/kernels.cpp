#include "bindings/arrays.hpp"
#include "image/rvl.hpp"
#include "simd/dispatch.hpp"

namespace gam::bindings {

void bind_kernels(py::module_& module) {
  module.def("expand_rvl", [](const Array<uint32_t>& words, int width, int height) {
    require(std::min(width, height) > 0 && std::max(width, height) <= 8192, "an impossible size");
    const auto depth = expand_rvl(words.data(), size_t(words.size()), width, height);
    return Array<uint16_t>({height, width}, depth.pixels.data());
  });
  module.def("kernel_variants", &kernel_variants);
  module.def("select_kernels", &select_kernels, "name"_a);
  module.def("selected_kernels", [] { return kernels().name; });
}

}  // namespace gam::bindings
