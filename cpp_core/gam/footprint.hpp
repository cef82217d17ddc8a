#pragma once

#include "gam/view_graph.hpp"

namespace gam {

/// Calls `visit(x, y, view_point)` for each point of a grid, `pitch` frame pixels apart and of the
/// size of `plane`, that lies in the match's square enlarged by `enlarge`.
template <typename T, typename Visit>
void over_region(const Match& match, float enlarge, const Plane<T>& plane, float pitch,
                 const Visit& visit) {
  const float radius = enlarge * match.radius;
  const Vec2 half = radius * match.map.linear.cwiseAbs().rowwise().sum();
  const Vec2 last(plane.width - 1, plane.height - 1);
  const Vec2 low = ((match.map.to - half) / pitch).cwiseMax(0).cwiseMin(last).array().ceil();
  const Vec2 high = ((match.map.to + half) / pitch).cwiseMax(0).cwiseMin(last);
  const Mat2 back = match.map.linear.inverse();
  for (int y = int(low.y()); y <= int(high.y()); ++y) {
    for (int x = int(low.x()); x <= int(high.x()); ++x) {
      const Vec2 offset = back * (pitch * Vec2(x, y) - match.map.to);
      if (std::abs(offset.x()) <= radius && std::abs(offset.y()) <= radius) {
        visit(x, y, Vec2(match.map.from + offset));
      }
    }
  }
}

}  // namespace gam
