#include "shape/claims.hpp"

namespace gam {
namespace {

/// The bit of the eighth of a turn that a direction lies in.
unsigned facing(const Vec2& n) {
  return 1u << ((n.x() < 0) << 2 | (n.y() < 0) << 1 | (std::abs(n.x()) < std::abs(n.y())));
}

}  // namespace

void Claims::add(const EdgePoints& points, const ShapeFit& fit) {
  const Mat2 rotation = fit.pose.rotation();
  for (size_t i = 0; i < points.size(); ++i) {
    if (fit.agreement[i] < 0.5f) continue;
    const Vec2 at = fit.pose.position + fit.pose.scale * rotation * points[i].position;
    const Vec2 normal = rotation * points[i].normal, along(-normal.y(), normal.x());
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

std::vector<float> Claims::unclaimed(const EdgePoints& points, const ShapeFit& fit) const {
  const Mat2 rotation = fit.pose.rotation();
  std::vector<float> left = fit.agreement;
  for (size_t i = 0; i < points.size(); ++i) {
    const Vec2 at = fit.pose.position + fit.pose.scale * rotation * points[i].position;
    if (taken_.at(at / kCell) & facing(rotation * points[i].normal)) left[i] = 0;
  }
  return left;
}

}  // namespace gam
