// A rough fit tells an object's colours in this light, and those around it.
#pragma once

#include "outline/state.hpp"

namespace gam {

/// The map of the colours that lie under a state's surface, against those beside its outline.
void map_own_colours(const OutlineModel& model, const OutlineScene& scene,
                     const OutlineState& state, ColourMap& map);

}  // namespace gam
