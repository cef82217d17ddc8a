#pragma once

#include "base/workers.hpp"
#include "image/plane.hpp"
#include "simd/kernels.hpp"

namespace gam {

/// An image in octaves, with the unit gradients that shapes are compared with. Its channels are
/// grey and, if it has colour, half of red less green and half of blue less yellow, about 128.
class EdgeImage {
 public:
  /// Zero gradients around each level, so that a block of positions needs one bounds check.
  static constexpr int kBorder = 2 * kRun;

  struct Level {
    std::vector<Plane<uint8_t>> channels;
    /// Of length kUnit, or zero where the contrast is only noise. One channel lies below another.
    Plane<Direction> directions;

    int width() const { return channels[0].width; }
    int height() const { return channels[0].height; }
    int stride() const { return directions.width * (height() + 2 * kBorder); }
    int offset(int x, int y, int channel = 0) const {
      return channel * stride() + (y + kBorder) * directions.width + x + kBorder;
    }
    Vec2 direction(int x, int y, int channel = 0) const {
      const Direction both = directions.pixels[offset(x, y, channel)];
      return Vec2(int8_t(both), both >> 8) / kUnit;
    }
    /// The two colour channels as shares of the brightness.
    Vec2 hue(const Vec2& p) const {
      return Vec2(channels[1].at(p) - 128, channels[2].at(p) - 128) * 2 / (channels[0].at(p) + 30);
    }
  };

  /// Pixel centres are at integers on every level.
  static Vec2 to_level(const Vec2& p, int level) {
    return (p.array() + 0.5f) / float(1 << level) - 0.5f;
  }
  static Vec2 from_level(const Vec2& p, int level) {
    return (p.array() + 0.5f) * float(1 << level) - 0.5f;
  }

  void build(const ImageRef& image, Workers& workers);

  int size() const { return int(levels_.size()); }
  int channels() const { return int(levels_[0].channels.size()); }
  const Level& operator[](int level) const { return levels_[level]; }
  /// The step in grey levels below which an edge may be noise.
  float min_contrast(int level = 0) const {
    return std::max(3.f, 3.2f * noise_ / float(1 << level));
  }

 private:
  std::vector<Level> levels_;
  float noise_ = 0;
};

}  // namespace gam
