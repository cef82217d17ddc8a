#include "shape/edges.hpp"

namespace gam {
namespace {

constexpr int kReach = 4;

Vec2 sobel(const Plane<uint8_t>& grey, int x, int y) {
  const uint8_t *p = grey.row(y) + x, *up = p - grey.width, *down = p + grey.width;
  const int rising = up[1] - down[-1], falling = down[1] - up[-1];
  return Vec2(falling + rising + 2 * (p[1] - p[-1]), falling - rising + 2 * (down[0] - up[0])) / 4;
}

/// The profile across an edge, rounded up to whole vectors.
constexpr int kSamples = (2 * kReach + 4) / 4 * 4;

}  // namespace

std::optional<Crossing> cross_edge(const Plane<uint8_t>& grey, const Vec2& point,
                                   const Vec2& normal, int sign, float min_contrast) {
  if (!(point.minCoeff() >= 1 && point.x() <= grey.width - 2 && point.y() <= grey.height - 2))
    return {};
  // All arithmetic is on whole vectors; only the fetching of pixels goes one by one.
  using Samples = Eigen::Array<float, kSamples, 1>;
  using Cells = Eigen::Array<int, kSamples, 1>;
  static const Samples steps = Samples::LinSpaced(-kReach, kSamples - 1 - kReach);
  const Samples x = (point.x() + steps * normal.x()).max(0.f).min(grey.width - 1.001f),
                y = (point.y() + steps * normal.y()).max(0.f).min(grey.height - 1.001f);
  const Cells column = x.cast<int>(), row = y.cast<int>();
  Cells corners = Cells::Zero();
  for (int i = 0; i <= 2 * kReach; ++i) {
    const uint8_t *p = grey.row(row[i]) + column[i], *q = p + grey.width;
    corners[i] = int(uint32_t(p[0] | p[1] << 8) | uint32_t(q[0] | q[1] << 8) << 16);
  }
  const Samples fx = x - column.cast<float>(), fy = y - row.cast<float>();
  float profile[kSamples], slopes[2 * kReach - 1];
  for (int i = 0; i < kSamples; ++i) {
    const auto corner = [&](int k) { return float(corners[i] >> 8 * k & 255); };
    const float top = corner(0) + fx[i] * (corner(1) - corner(0)),
                bottom = corner(2) + fx[i] * (corner(3) - corner(2));
    profile[i] = top + fy[i] * (bottom - top);
  }
  for (int i = 0; i < 2 * kReach - 1; ++i) slopes[i] = profile[i + 2] - profile[i];

  std::optional<Crossing> best;
  float best_merit = 0;
  for (int i = 1; i < 2 * kReach - 2; ++i) {
    const float side = sign ? float(sign) : std::copysign(1.f, slopes[i]);
    const float before = side * slopes[i - 1], here = side * slopes[i],
                after = side * slopes[i + 1];
    if (here < min_contrast || here <= before || here < after) continue;
    const float distance = i - (kReach - 1) + (after - before) / (4 * here - 2 * (before + after));
    const float merit = here / (1 + 0.3f * distance * distance);
    if (merit > best_merit) best_merit = merit, best = Crossing{distance, slopes[i]};
  }
  return best;
}

EdgePoints find_edges(const EdgeImage& image, int level, int channel, float min_contrast) {
  const auto& grey = image[level].channels[channel];
  Plane<float> strength(grey.width, grey.height);
  for (int y = 1; y < grey.height - 1; ++y) {
    for (int x = 1; x < grey.width - 1; ++x) strength.row(y)[x] = sobel(grey, x, y).squaredNorm();
  }
  EdgePoints points;
  for (int y = 2; y < grey.height - 2; ++y) {
    for (int x = 2; x < grey.width - 2; ++x) {
      const float* here = strength.row(y) + x;
      if (*here < square(min_contrast)) continue;
      const Vec2 gradient = sobel(grey, x, y);
      const int across = std::abs(gradient.x()) > std::abs(gradient.y()) ? 1 : grey.width;
      if (*here <= here[-across] || *here < here[across]) continue;
      // Neighbours steady the direction. Placing the point with the operator that later finds it
      // again makes that operator's bias cancel.
      Vec2 normal = gradient;
      for (const Vec2& other : {sobel(grey, x - 1, y), sobel(grey, x + 1, y), sobel(grey, x, y - 1),
                                sobel(grey, x, y + 1)}) {
        if (other.dot(gradient) > 0) normal += other / 2;
      }
      EdgePoint point{Vec2(x, y), normal.normalized(), std::sqrt(*here), channel};
      int rounds = 0;
      for (; rounds < 2; ++rounds) {
        const auto edge = cross_edge(grey, point.position, point.normal, 1, min_contrast / 2);
        if (!edge || std::abs(edge->distance) > 1) break;
        point.position += edge->distance * point.normal;
      }
      if (rounds == 2) points.push_back(point);
    }
  }
  return points;
}

}  // namespace gam
