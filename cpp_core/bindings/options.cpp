// The options of each stage, so that an ablation needs no compiler.

#include "gam/options.hpp"
#include "matching/options.hpp"
#include "outline/options.hpp"

#include "bindings/arrays.hpp"

namespace gam::bindings {
namespace {

/// Fields can be given as keywords.
template <typename Options>
py::class_<Options> bind(py::module_& module, const char* name) {
  py::class_<Options> type(module, name);
  return type.def(py::init([](const py::kwargs& fields) {
    py::object options = py::cast(Options{});
    for (const auto& [field, value] : fields) py::setattr(options, field, value);
    return options.cast<Options>();
  }));
}

}  // namespace

#define FIELD(name) def_readwrite(#name, &Options::name)

void bind_options(py::module_& module) {
  {
    using Options = GroupOptions;
    bind<Options>(module, "GroupOptions")
        .FIELD(min_evidence)
        .FIELD(gam_threshold_radii)
        .FIELD(min_gam_size)
        .FIELD(sure_gam_size)
        .FIELD(common_view_share)
        .FIELD(neutral_sidedness)
        .FIELD(bending)
        .FIELD(link_error)
        .FIELD(shown_base)
        .FIELD(shown_gain)
        .FIELD(own_share)
        .FIELD(duplicate_share)
        .FIELD(faint_share)
        .FIELD(faint_duplicate_share)
        .FIELD(unseen_side_margin)
        .FIELD(use_sidedness)
        .FIELD(use_distances)
        .FIELD(maximise)
        .FIELD(merge_all)
        .FIELD(merge_none);
  }
  {
    using Options = MatchOptions;
    bind<Options>(module, "MatchOptions")
        .FIELD(pixels_per_keypoint)
        .FIELD(soft_matches)
        .FIELD(seed_start_correlation)
        .FIELD(seed_correlation)
        .FIELD(seed_hue_agreement)
        .FIELD(rounds)
        .FIELD(regions_per_object)
        .FIELD(min_step_pixels)
        .FIELD(min_contrast)
        .FIELD(start_correlation)
        .FIELD(min_correlation)
        .FIELD(min_gradient_correlation)
        .FIELD(max_move_steps)
        .FIELD(max_tilt)
        .FIELD(max_gain_ratio)
        .FIELD(max_disagreement)
        .FIELD(wrong_colour_penalty)
        .FIELD(keep_evidence)
        .FIELD(hand_over_evidence)
        .FIELD(fill_evidence)
        .FIELD(claim_evidence)
        .FIELD(hand_over_views)
        .FIELD(hand_over_weight)
        .FIELD(track_evidence)
        .FIELD(firm_evidence)
        .FIELD(seeds_per_band);
  }
  {
    using Options = OutlineOptions;
    bind<Options>(module, "OutlineOptions")
        .FIELD(min_size_pixels)
        .FIELD(min_pose_size_pixels)
        .FIELD(near_metres)
        .FIELD(far_metres)
        .FIELD(min_colour)
        .FIELD(tiles)
        .FIELD(min_response)
        .FIELD(places)
        .FIELD(peaks)
        .FIELD(place_share)
        .FIELD(starts)
        .FIELD(colour_weight)
        .FIELD(edge_weight)
        .FIELD(inner_weight)
        .FIELD(finalists)
        .FIELD(leaders)
        .FIELD(photo_share)
        .FIELD(stages);
  }
}

}  // namespace gam::bindings
