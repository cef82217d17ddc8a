#include "outline/search.hpp"

#include <utility>

namespace gam {
namespace {

using T = OutlineTemplate;

/// Of the colour map on either side of an edge, in pixels.
constexpr float kSide = 1.6f;
constexpr float kMaxShrink = 1.6f;
/// What a tile needs and what ranks it, beside the object's colours.
constexpr float kMinEdges = 0.04f, kEdgeWeight = 0.2f, kSurroundWeight = 0.5f;
constexpr int16_t kLeastColour = 45;
/// With this cost, an edge counts for nothing where the directions differ by about 30 degrees.
constexpr int16_t kStrengthCost = 51;
constexpr int16_t kEdgeGain = 50, kColourStepGain = 13, kResponseBias = 400;
/// Weaker peaks of a level are not kept.
constexpr float kShareOfBest = 0.55f;
constexpr int kHalfBlock = kBlock / 2;

/// For each direction, the responses at every second pixel. Each holds those of the next rows too,
/// so that one load serves a tile. Blocks are made when first needed.
class Responses {
 public:
  Responses(const EdgeLevel& edges, const Plane<uint8_t>& colours, int16_t least_colour)
      : edges_(edges),
        colours_(colours),
        weights_{least_colour, kStrengthCost, kEdgeGain, kColourStepGain, kResponseBias},
        made_(colours.width / kBlock + 4, colours.height / kBlock + 4),
        pitch_(made_.width * kHalfBlock * kTileRows),
        // Not a multiple of the cache's ways, or all directions would compete for a few lines.
        plane_((pitch_ * (made_.height * kHalfBlock + kTileRows) | 4095) + 1 + 320) {
    thread_local std::vector<uint8_t> memory;
    memory.resize(std::max(memory.size(), size_t(plane_) * kOutlineDirections));
    bytes_ = memory.data();
  }

  int32_t offset(const T::Point& p) const {
    return p.direction * plane_ + p.y * pitch_ + p.x * kTileRows;
  }

  const uint8_t* at(const Tile& tile, int reach) {
    const int x = kHalfBlock + tile.column * kTileColumns, y = kHalfBlock + tile.row * kTileRows;
    for (int row = (y - reach) / kHalfBlock; row <= (y + reach + kTileRows - 1) / kHalfBlock;
         ++row) {
      for (int column = (x - reach) / kHalfBlock;
           column <= (x + reach + kTileColumns - 1) / kHalfBlock; ++column) {
        if (!std::exchange(made_.row(row)[column], 1)) make(column, row);
      }
    }
    return bytes_ + (y + kTileRows) * pitch_ + x * kTileRows;
  }

 private:
  template <typename Value>
  static void cut(const Plane<Value>& plane, int left, int top, int16_t* out) {
    const int begin = std::max(-left, 0), end = std::min(plane.width - left, kBlockWidth);
    if (begin == 0 && end == kBlockWidth && top >= 0 && top + kBlockWidth <= plane.height) {
      for (int y = 0; y < kBlockWidth; ++y) {
        Value row[kBlockWidth];  // Bytes might overlap `out`, which would keep the loop scalar.
        std::copy_n(plane.row(top + y) + left, kBlockWidth, row);
        std::copy_n(row, kBlockWidth, out + y * kBlockWidth);
      }
      return;
    }
    std::fill_n(out, kBlockWidth * kBlockWidth, 0);
    for (int y = std::max(-top, 0); y < std::min(plane.height - top, kBlockWidth); ++y) {
      const Value* in = plane.row(top + y);
      for (int x = begin; x < end; ++x) out[y * kBlockWidth + x] = in[left + x];
    }
  }

  void make(int column, int row) {
    static const auto kDirections = [] {
      std::array<Across, kOutlineDirections / 2> all;
      for (size_t k = 0; k < all.size(); ++k) {
        const float angle = kPi * float(k) / all.size();
        all[k] = {int16_t(115 * std::cos(2 * angle)), int16_t(115 * std::sin(2 * angle)),
                  int(std::lround(kSide * std::sin(angle)) * kBlockWidth +
                      std::lround(kSide * std::cos(angle)))};
      }
      return all;
    }();
    Block block;
    const int left = (column - 1) * kBlock - kBlockRim, top = (row - 1) * kBlock - kBlockRim;
    cut(edges_.strength, left, top, block.strength);
    cut(edges_.cosine, left, top, block.cosine);
    cut(edges_.sine, left, top, block.sine);
    cut(colours_, left, top, block.colour);
    for (int16_t& value : block.colour) value >>= 1;
    uint8_t* out =
        bytes_ + (row * kHalfBlock + kTileRows) * pitch_ + column * kHalfBlock * kTileRows;
    for (size_t k = 0; k < kDirections.size(); ++k) {
      kernels().respond(block, kDirections[k], weights_, out + k * plane_,
                        out + (k + kDirections.size()) * plane_, pitch_);
    }
  }

  const EdgeLevel& edges_;
  const Plane<uint8_t>& colours_;
  ResponseWeights weights_;
  Plane<uint8_t> made_;
  int pitch_, plane_;
  uint8_t* bytes_;
};

/// Means of a plane over squares of cells, each 4 pixels a side.
class CellMeans {
 public:
  template <typename Value>
  explicit CellMeans(const Plane<Value>& plane) : sums_(plane.width / 4 + 2, plane.height / 4 + 2) {
    std::vector<int16_t> columns(plane.width + 4);
    for (int y = 1; y < sums_.height; ++y) {
      std::fill(columns.begin(), columns.end(), 0);
      for (int row = 4 * y - 4; row < std::min(4 * y, plane.height); ++row) {
        std::transform(plane.row(row), plane.row(row) + plane.width, columns.begin(),
                       columns.begin(), std::plus());
      }
      for (int x = 1, line = 0; x < sums_.width; ++x) {
        line += columns[4 * x - 4] + columns[4 * x - 3] + columns[4 * x - 2] + columns[4 * x - 1];
        sums_.row(y)[x] = sums_.row(y - 1)[x] + line;
      }
    }
  }

  /// Around a corner of the cells.
  float operator()(int x, int y, int reach) const {
    const int left = std::clamp(x - reach, 0, sums_.width - 1),
              right = std::min(x + reach, sums_.width - 1);
    const int *above = sums_.row(std::clamp(y - reach, 0, sums_.height - 1)),
              *below = sums_.row(std::min(y + reach, sums_.height - 1));
    return float(below[right] - below[left] - above[right] + above[left]) / (64 * square(reach));
  }

 private:
  Plane<int> sums_;
};

}  // namespace

int level_of(float size) {
  return int(std::lround(OutlineScene::kLevelsPerOctave * std::log2(size / T::kSize)));
}

std::pair<int, int> levels_for(const OutlineModel& model, const OutlineScene& scene,
                               const OutlineOptions& options) {
  float least = model.has_mesh ? options.min_pose_size_pixels : options.min_size_pixels,
        most = 1e4f;
  if (model.most_metres > 0) {
    least = std::max(least, model.least_metres * scene.camera().focal.x() / options.far_metres);
    most = model.most_metres * scene.camera().focal.x() / options.near_metres;
  }
  if (!model.has_mesh) {
    // Far below the size at which it was taught, an object is only a blob.
    float taught = 1e4f;
    for (const T& own : model.templates)
      taught = std::min(taught, model.viewpoint(own.viewpoint).size());
    least = std::max(least, std::min(taught / kMaxShrink, 2 * options.min_size_pixels));
  }
  return {std::max(level_of(least), 0), std::min(level_of(most), int(scene.edges().size()) - 1)};
}

std::vector<Tile> likely_tiles(const OutlineModel& model, const OutlineScene& scene, int level,
                               const Plane<uint8_t>& colours, const OutlineOptions& options) {
  const EdgeLevel& edges = scene.edges()[level];
  const CellMeans colour(colours), edge(edges.strength);
  const float metres_at_one = T::kSize * edges.scale / scene.camera().focal.x();
  const auto depth_allows = [&](const Vec2& at) {
    if (!scene.has_depth() || model.most_metres == 0) return true;
    int unknown = 0;
    for (const Vec2& shift : {Vec2(0, 0), Vec2(-4, -4), Vec2(4, -4), Vec2(-4, 4), Vec2(4, 4)}) {
      const float size = metres_at_one * scene.depth().at(edges.scale * (at + shift));
      if (size > model.least_metres / 1.35f && size < model.most_metres * 1.25f) return true;
      unknown += size == 0;
    }
    return unknown > 2;
  };
  const float least = options.min_colour * model.fill;
  std::vector<Tile> tiles;
  for (int row = 0; 2 * kTileRows * row < colours.height; ++row) {
    for (int column = 0; 2 * kTileColumns * column < colours.width; ++column) {
      float best = -1;
      for (int x : {4 * column + 1, 4 * column + 3}) {
        const int y = 2 * row + 1;
        const float inside = colour(x, y, 2) / 255;
        if (inside < least) continue;
        const float edges_near = edge(x, y, 4) / 127;
        if (edges_near < kMinEdges || !depth_allows(4 * Vec2(x, y))) continue;
        // In the middle of a far larger patch of its colours, the object would have no outline.
        best = std::max(
            best,
            (std::min(inside, model.fill) - kSurroundWeight * colour(x, y, 6) / 255) / model.fill +
                kEdgeWeight * std::min(edges_near, 0.3f));
      }
      if (best > -1) tiles.push_back({column, row, best});
    }
  }
  return tiles;
}

std::vector<OutlinePeak> scan(const OutlineModel& model, const OutlineScene& scene, int level,
                              const Plane<uint8_t>& colours, const std::vector<Tile>& tiles,
                              bool coloured, const OutlineOptions& options) {
  if (tiles.empty()) return {};
  const EdgeLevel& edges = scene.edges()[level];
  Responses responses(edges, colours, coloured ? kLeastColour : 127);
  std::vector<int32_t> offsets;
  offsets.reserve(model.templates.size() * kTemplatePoints);
  int reach = 0;
  for (const OutlineTemplate& own : model.templates) {
    for (const T::Point& point : own.points) {
      offsets.push_back(responses.offset(point));
      reach = std::max({reach, std::abs(point.x), std::abs(point.y)});
    }
  }
  constexpr float kFull = kMaxResponse * kTemplatePoints;
  std::vector<OutlinePeak> peaks;
  uint8_t least = uint8_t(options.min_response * kFull);
  for (const Tile& tile : tiles) {
    const uint8_t* base = responses.at(tile, reach);
    for (size_t first = 0; first < model.templates.size(); first += model.group_size) {
      uint8_t sums[kTile], members[kTile];
      kernels().best_templates(base, &offsets[first * kTemplatePoints],
                               int(std::min(model.group_size, model.templates.size() - first)),
                               sums, members);
      for (int half = 0; half < kTile; half += kTile / 2) {
        uint8_t best = 0;
        for (int lane = half; lane < half + kTile / 2; ++lane) best = std::max(best, sums[lane]);
        if (best <= least) continue;
        const int lane = int(std::find(sums + half, sums + kTile, best) - sums);
        const Vec2 at = tile.box().min() + 2 * Vec2(lane / kTileRows, lane % kTileRows);
        peaks.push_back({level, (at.array() + 0.5f) * edges.scale - 0.5f,
                         int(first + members[lane]), best / kFull});
        least = std::max(least, uint8_t(kShareOfBest * best));
      }
    }
  }
  return peaks;
}

}  // namespace gam
