// Tracking. The last frame only says where to look: every match is made anew with a model view,
// so nothing can drift.
#pragma once

#include "matching/explorer.hpp"

namespace gam {

/// What is remembered of a growth.
struct Trail {
  int view;
  float evidence;
  std::vector<LocalMap> anchors;
  Vec2 velocity;  ///< Pixels a frame.
};

/// Grows each trail again in the explorer's frame. Returns the velocity of each growth it made.
std::vector<Vec2> follow(const std::vector<Trail>& trails, Explorer& explorer);

/// The trails that the explorer's growths leave, strongest first.
std::vector<Trail> trails_of(const Explorer& explorer, const std::vector<Vec2>& velocities);

}  // namespace gam
