#include "matching/keypoints.hpp"

#include <map>

#include "simd/dispatch.hpp"

namespace gam {
namespace {

constexpr int kBandRows = 48;
constexpr int kTileSide = 96;

/// The least contrast in grey levels: a floor, and what sensor noise adds at a sigma of one pixel.
constexpr float kContrastFloor = 3, kNoiseContrast = 4;

/// Larger keypoints repeat better, so strength grows with sigma to this power.
constexpr float kSizePower = 0.3f;

/// Finer levels double the keypoints and find no more objects.
constexpr int kFirstLevel = 2;

/// Turns a level's raw determinants into squared grey levels, comparable between levels.
float normaliser(const Pyramid& image, int level) {
  // Finite differences add blur of their own.
  const float variance = square(Pyramid::sigma(float(level)) / image[level].stride) + 0.2f;
  return square(4 * variance / 128);
}

/// The largest response among the four pixels of `level` around `point`.
float response_near(const Pyramid& image, int level, const Vec2& point) {
  const auto& [plane, stride] = image[level];
  const int x = std::clamp(int(point.x() / stride), 1, plane.width - 3);
  const int y = std::clamp(int(point.y() / stride), 1, plane.height - 3);
  float best = 0;
  for (int i = 0, w = plane.width; i < 4; ++i) {
    const uint16_t* p = plane.row(y + i / 2) + x + i % 2;
    const float xx = float(p[-1] + p[1] - 2 * p[0]), yy = float(p[-w] + p[w] - 2 * p[0]);
    const float xy = 0.25f * float(p[w + 1] - p[w - 1] - p[1 - w] + p[-1 - w]);
    best = std::max(best, std::abs(xx * yy - xy * xy));
  }
  return best;
}

/// Where the parabola through three samples peaks.
float vertex(float before, float here, float after) {
  return std::clamp((after - before) / std::max(4 * here - 2 * (before + after), 1e-9f), -0.7f,
                    0.7f);
}

std::vector<Keypoint> detect_band(const Pyramid& image, int level, int top, int bottom) {
  const auto& [plane, stride] = image[level];
  const float gain = normaliser(image, level), coarser_gain = normaliser(image, level + 1);
  const float finer_gain = normaliser(image, level - 1);
  const float floor = square(kContrastFloor + kNoiseContrast / Pyramid::sigma(float(level)));
  Plane<float> rows(plane.width, 3);
  std::vector<int> columns(plane.width);
  std::vector<Keypoint> found;
  for (int y = top - 2; y < bottom; ++y) {
    float *above = rows.row((y + 2) % 3), *row = rows.row(y % 3), *below = rows.row((y + 1) % 3);
    kernels().hessian_row(plane.row(y + 1), plane.width, below);
    if (y < top) continue;
    const int count =
        kernels().peaks_row(above, row, below, plane.width, floor / gain, &columns[0]);
    for (int i = 0; i < count; ++i) {
      const int x = columns[i];
      const Vec2 centre = float(stride) * Vec2(x + vertex(row[x - 1], row[x], row[x + 1]),
                                               y + vertex(above[x], row[x], below[x]));
      const float here = gain * row[x];
      const float coarser = coarser_gain * response_near(image, level + 1, centre);
      if (coarser > here) continue;
      const float finer = finer_gain * response_near(image, level - 1, centre);
      if (finer > here) continue;
      found.push_back({centre, Pyramid::sigma(level + vertex(finer, here, coarser)),
                       std::sqrt(here) * std::pow(Pyramid::sigma(level), kSizePower)});
    }
  }
  return found;
}

}  // namespace

std::vector<Keypoint> detect_keypoints(const Pyramid& image, int top, int bottom,
                                       Workers& workers) {
  struct Band {
    int level, top, bottom;
  };
  std::vector<Band> bands;
  for (int level = kFirstLevel; level + 1 < image.size(); ++level) {
    const int stride = image[level].stride;
    const int end = std::min((bottom + stride - 1) / stride, image[level].grey.height - 2);
    for (int y = std::max((top + stride - 1) / stride, 2); y < end; y += kBandRows) {
      bands.push_back({level, y, std::min(y + kBandRows, end)});
    }
  }
  std::vector<std::vector<Keypoint>> found(bands.size());
  workers.each(bands.size(), [&](size_t i) {
    found[i] = detect_band(image, bands[i].level, bands[i].top, bands[i].bottom);
  });
  return flatten(found);
}

std::vector<Keypoint> thin_out(std::vector<Keypoint> keypoints, int top, int bottom,
                               float pixels_each) {
  const int rows = std::max(1, (bottom - top) / kTileSide);
  const float tile_height = float(bottom - top) / float(rows);
  std::map<std::pair<int, int>, std::vector<Keypoint>> tiles;
  for (const Keypoint& k : keypoints) {
    tiles[{std::min(int((k.centre.y() - top) / tile_height), rows - 1),
           int(k.centre.x()) / kTileSide}]
        .push_back(k);
  }
  const size_t quota = size_t(kTileSide * tile_height / pixels_each);
  keypoints.clear();
  for (auto& [place, tile] : tiles) {
    if (tile.size() > quota) {
      std::nth_element(
          tile.begin(), tile.begin() + quota, tile.end(),
          [](const Keypoint& a, const Keypoint& b) { return a.strength > b.strength; });
      tile.resize(quota);
    }
    keypoints.insert(keypoints.end(), tile.begin(), tile.end());
  }
  return keypoints;
}

}  // namespace gam
