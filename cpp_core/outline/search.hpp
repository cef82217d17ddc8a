// The search for outlines, after Steger (2001) and Hinterstoisser et al. (2012): the frame is
// scaled until the object has the templates' size, and a score is a sum of look-ups in response
// maps.
#pragma once

#include "outline/model.hpp"
#include "outline/options.hpp"

namespace gam {

/// Positions that are scored at once. They lie two pixels apart.
struct Tile {
  int column, row;
  float likelihood;  ///< By the colours and edges there.

  Eigen::AlignedBox2f box() const {
    const Vec2 size(2 * kTileColumns, 2 * kTileRows), low = size.cwiseProduct(Vec2(column, row));
    return {low, low + size};
  }
};

struct OutlinePeak {
  int level;
  Vec2 position;  ///< In the frame.
  int outline_template;
  float response;  ///< 0 to 1.
};

/// The level on which an object of this size in pixels is as large as its templates.
int level_of(float size);

/// The first and the last level at which the object is sought.
std::pair<int, int> levels_for(const OutlineModel& model, const OutlineScene& scene,
                               const OutlineOptions& options);

/// The tiles at which colour and depth allow the object. `colours` is the level's colour map.
std::vector<Tile> likely_tiles(const OutlineModel& model, const OutlineScene& scene, int level,
                               const Plane<uint8_t>& colours, const OutlineOptions& options);

/// The best template of each group in each half of each tile.
std::vector<OutlinePeak> scan(const OutlineModel& model, const OutlineScene& scene, int level,
                              const Plane<uint8_t>& colours, const std::vector<Tile>& tiles,
                              bool coloured, const OutlineOptions& options);

}  // namespace gam
