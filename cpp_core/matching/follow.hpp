// Tracking. The last frame only says where to look: every match is made anew with a model view,
// so nothing can drift.
#pragma once

#include "matching/explorer.hpp"

namespace gam {

/// What is remembered of a growth.
struct TrackedView {
  int view;
  float evidence;
  std::vector<LocalMap> anchors;
  Vec2 velocity;  ///< Pixels a frame.
};

/// Grows each tracked view again in the explorer's frame. Returns the velocity of each growth it
/// made.
std::vector<Vec2> follow(const std::vector<TrackedView>& tracked, Explorer& explorer);

/// The tracked views that the explorer's growths leave, strongest first.
std::vector<TrackedView> tracked_views_of(const Explorer& explorer,
                                          const std::vector<Vec2>& velocities);

}  // namespace gam
