// Seeded images with exact truth.
#pragma once

#include <random>

#include "matching/model.hpp"

namespace gam::test {

inline float uniform(std::mt19937& random, float low, float high) {
  return low + (high - low) * float(random() % 100000) / 100000;
}

/// A sum of waves, which can be evaluated exactly under any warp.
class Waves {
 public:
  explicit Waves(unsigned seed) {
    std::mt19937 random(seed);
    for (auto& wave : waves_)
      wave = {uniform(random, -0.6f, 0.6f), uniform(random, -0.6f, 0.6f), uniform(random, 0, 6)};
  }

  /// What a frame shows if `map` takes the pattern there.
  Plane<uint8_t> image(int width, int height, const LocalMap& map = {}) const {
    Plane<uint8_t> plane(width, height);
    const LocalMap back = map.inverse();
    for (int i = 0; i < width * height; ++i) {
      const Vec2 p = back(Vec2(i % width, i / width));
      float value = 128;
      for (const auto& [x, y, phase] : waves_)
        value += 13 * std::sin(x * p.x() + y * p.y() + phase);
      plane.pixels[i] = uint8_t(std::clamp(value, 0.f, 255.f));
    }
    return plane;
  }

 private:
  std::array<float, 3> waves_[20];
};

inline ImageRef ref(const Plane<uint8_t>& plane) {
  return {plane.pixels.data(), plane.width, plane.height, 1};
}

inline int squared_distance(const Descriptor& a, const Descriptor& b) {
  int sum = 0;
  for (int k = 0; k < kDescriptorSize; ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);
  return sum;
}

inline std::vector<Feature> features_of(const Pyramid& image) {
  Workers workers(2);
  return describe(image, detect_keypoints(image, 0, image.height(), workers), workers);
}

/// A view whose whole image is the object.
inline std::shared_ptr<View> view_of(const Plane<uint8_t>& image) {
  struct Arrays {
    Plane<uint8_t> image;
    std::vector<RegionRecord> regions;
    std::vector<Descriptor> descriptors;
  };
  const auto arrays = std::make_shared<Arrays>(Arrays{image, {}, {}});
  auto view = std::make_shared<View>(ref(arrays->image));
  view->inset.resize(image.width, image.height);
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      view->inset.row(y)[x] =
          uint16_t(128 * std::min({x, y, image.width - 1 - x, image.height - 1 - y}));
    }
  }
  for (const Feature& f : features_of(view->image.get())) {
    arrays->regions.push_back(RegionRecord::of(f.region)),
        arrays->descriptors.push_back(f.descriptor);
  }
  view->regions = arrays->regions.data(), view->descriptors = arrays->descriptors.data();
  view->features = arrays->regions.size(), view->owner = arrays;
  return view;
}

inline std::shared_ptr<ViewGraph> graph_of(int views, int side,
                                           const std::vector<TrackRegion>& tracks = {}) {
  Plane<uint8_t> mask(side, side);
  std::fill(mask.pixels.begin(), mask.pixels.end(), 255);
  return std::make_shared<ViewGraph>(std::vector(views, mask), tracks);
}

inline Mat2 matrix(float a, float b, float c, float d) { return (Mat2() << a, b, c, d).finished(); }

/// Matches on a grid of a view, all under one map.
inline Matches grid_matches(int view, const Vec2& corner, int side, const LocalMap& map) {
  Matches matches;
  for (int i = 0; i < side * side; ++i)
    matches.push_back({view, map.at(corner + 10 * Vec2(i % side, i / side)), 5, 1, 1});
  return matches;
}

}  // namespace gam::test
