// From the search's peaks to the states that are worth fitting.
#pragma once

#include "outline/search.hpp"
#include "outline/state.hpp"

namespace gam {

OutlineState state_at(const OutlineModel& model, const OutlineScene& scene,
                      const OutlinePeak& peak);

/// Keeps the best peaks of the best places, and returns each one's place.
std::vector<int> choose(const OutlineScene& scene, std::vector<OutlinePeak>& peaks, size_t most,
                        const OutlineOptions& options);

/// A mesh tipped to every side. An outline hardly shows that, so a better fit often lies there.
std::vector<OutlineState> around(const OutlineModel& model, const OutlineState& state);

bool is_same(const OutlineModel& model, const OutlineState& a, const OutlineState& b);

}  // namespace gam
