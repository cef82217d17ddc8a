#include "simd/dispatch.hpp"

#include <atomic>
#include <stdexcept>

namespace gam {
namespace {

std::vector<const Kernels*> supported() {
  std::vector<const Kernels*> all{&kScalarKernels, &kPortableKernels};
#ifdef GAM_HAS_AVX2
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) all.push_back(&kAvx2Kernels);
#endif
  return all;
}

std::atomic<const Kernels*> selected{supported().back()};

}  // namespace

const Kernels& kernels() { return *selected.load(std::memory_order_relaxed); }

std::vector<std::string> kernel_variants() {
  std::vector<std::string> names;
  for (const Kernels* variant : supported()) names.emplace_back(variant->name);
  return names;
}

void select_kernels(const std::string& name) {
  for (const Kernels* variant : supported()) {
    if (name == variant->name) {
      selected = variant;
      return;
    }
  }
  throw std::invalid_argument("this processor has no kernels named " + name);
}

}  // namespace gam
