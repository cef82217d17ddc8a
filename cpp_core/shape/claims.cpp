#include "shape/claims.hpp"

namespace gam {
namespace {

/// The bit of the eighth of a turn that a direction lies in.
unsigned facing(const Vec2& n) {
  return 1u << ((n.x() < 0) << 2 | (n.y() < 0) << 1 | (std::abs(n.x()) < std::abs(n.y())));
}

}  // namespace

void Claims::add(const ShapeFit& fit) {
  const Mat2 turn = normal_map(fit.linear());
  for (size_t i = 0; i < fit.agreement.size(); ++i) {
    if (fit.agreement[i] < 0.5f) continue;
    const EdgePoint& point = fit.edges->points[i];
    const Vec2 at = mapped(fit.motion, point.position);
    const Vec2 normal = (turn * point.normal).normalized(), along(-normal.y(), normal.x());
    const unsigned bits =
        facing(normal + 0.3f * along) | facing(normal) | facing(normal - 0.3f * along);
    // A shape's points are a sample of its edges, so each claims a short stretch.
    for (const Vec2& shift : {Vec2(normal), Vec2(-normal), Vec2(2 * along), Vec2(-2 * along)}) {
      const Vec2 cell = (at + shift) / kCell;
      if (taken_.contains(cell))
        taken_.row(int(cell.y() + 0.5f))[int(cell.x() + 0.5f)] |= uint8_t(bits);
    }
  }
}

std::vector<float> Claims::unclaimed(const ShapeFit& fit) const {
  const Mat2 turn = normal_map(fit.linear());
  std::vector<float> left = fit.agreement;
  for (size_t i = 0; i < left.size(); ++i) {
    const EdgePoint& point = fit.edges->points[i];
    if (left[i] > 0 &&
        taken_.at(mapped(fit.motion, point.position) / kCell) & facing(turn * point.normal)) {
      left[i] = 0;
    }
  }
  return left;
}

}  // namespace gam
