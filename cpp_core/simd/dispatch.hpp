#pragma once

#include <string>
#include <vector>

#include "simd/kernels.hpp"

namespace gam {

/// The kernels in use: the fastest that this processor runs, unless others were selected.
const Kernels& kernels();

/// Names of the variants that this processor runs, slowest first.
std::vector<std::string> kernel_variants();

void select_kernels(const std::string& name);

}  // namespace gam
