#include "bindings/arrays.hpp"
#include "simd/dispatch.hpp"

namespace gam::bindings {

void bind_kernels(py::module_& module) {
  module.def("kernel_variants", &kernel_variants);
  module.def("select_kernels", &select_kernels, "name"_a);
  module.def("selected_kernels", [] { return kernels().name; });
}

}  // namespace gam::bindings
