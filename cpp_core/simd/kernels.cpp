// Compiled once per variant, with GAM_LANES, GAM_KERNELS and GAM_KERNELS_NAME set by the build.
#include "simd/kernels.hpp"

#include "simd/descriptor_kernels.hpp"
#include "simd/image_kernels.hpp"
#include "simd/outline_kernels.hpp"
#include "simd/patch_kernels.hpp"
#include "simd/shape_kernels.hpp"

namespace gam {

const Kernels GAM_KERNELS = {
    GAM_KERNELS_NAME, grey_row,  blur_row,       hessian_row,   peaks_row,
    sample,           prepare,   normal_matrix,  project,       gradient_moments,
    polar_gradients,  histogram, compress,       distance_keys, least_keys,
    opponent_row,     halve_row, direction_row,  place_points,  score_run,
    cross_edges,      respond,   best_templates, sample_tones,  locate_edges};

}  // namespace gam
