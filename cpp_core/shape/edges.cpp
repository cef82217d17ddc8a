#include "shape/edges.hpp"

#include "simd/dispatch.hpp"

namespace gam {
namespace {

Vec2 sobel(const Plane<uint8_t>& grey, int x, int y) {
  const uint8_t *p = grey.row(y) + x, *up = p - grey.width, *down = p + grey.width;
  const int rising = up[1] - down[-1], falling = down[1] - up[-1];
  return Vec2(falling + rising + 2 * (p[1] - p[-1]), falling - rising + 2 * (down[0] - up[0])) / 4;
}

/// Moves each point onto its edge, and leaves out those that have none within a pixel.
EdgePoints placed_on_edges(const EdgeImage::Level& level, const EdgePoints& points,
                           float min_contrast) {
  EdgePoints placed;
  Crossings lines{};
  for (size_t first = 0; first < points.size(); first += Crossings::kSize) {
    const int count = int(std::min<size_t>(Crossings::kSize, points.size() - first));
    const EdgePoint* own = &points[first];
    for (int i = 0; i < count; ++i)
      set_line(lines, i, own[i].position, own[i].normal, own[i].channel, min_contrast);
    cross_edges(level, 1, count, lines);
    for (int i = 0; i < count; ++i) {
      if (lines.contrast[i] == 0 || std::abs(lines.distance[i]) > 1) continue;
      placed.push_back(own[i]);
      placed.back().position += lines.distance[i] * own[i].normal;
    }
  }
  return placed;
}

}  // namespace

void cross_edges(const EdgeImage::Level& level, int sign, int count, Crossings& lines) {
  const uint8_t* channels[3] = {};
  for (size_t c = 0; c < level.channels.size(); ++c) channels[c] = level.channels[c].pixels.data();
  kernels().cross_edges(channels, level.width(), level.height(), sign, count, lines);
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
      points.push_back({Vec2(x, y), normal.normalized(), std::sqrt(*here), channel});
    }
  }
  for (int round = 0; round < 2; ++round)
    points = placed_on_edges(image[level], points, min_contrast / 2);
  return points;
}

}  // namespace gam
