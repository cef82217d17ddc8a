#pragma once

#include <memory>

#include "gam/view_graph.hpp"
#include "image/lazy_pyramid.hpp"
#include "matching/features.hpp"

namespace gam {

/// A taught photo, ready to be matched.
struct View {
  explicit View(const ImageRef& pixels) : image(pixels) {}

  LazyPyramid image;
  Plane<uint16_t> inset;  ///< Distance to the background, in 1/128 pixels.
  /// Its pixels and features are most of a library's memory, so they stay with their `owner`.
  const RegionRecord* regions = nullptr;
  const Descriptor* descriptors = nullptr;
  size_t features = 0;
  std::shared_ptr<const void> owner;

  float inset_at(const Vec2& point) const { return inset.at(point) / 128.f; }
};

struct Model {
  std::vector<std::shared_ptr<const View>> views;
  std::shared_ptr<const ViewGraph> graph;
};

using Library = std::vector<std::shared_ptr<const Model>>;

}  // namespace gam
