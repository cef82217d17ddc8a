#pragma once

#include <cstdint>
#include <vector>

#include "base/affine.hpp"

namespace gam {

/// Packed 8-bit pixels that belong to the caller: one channel, or three with blue first.
struct ImageRef {
  const uint8_t* pixels = nullptr;
  int width = 0, height = 0, channels = 1;

  const uint8_t* row(int y) const { return pixels + size_t(y) * width * channels; }
};

template <typename T>
struct Plane {
  int width = 0, height = 0;
  std::vector<T> pixels;

  Plane() = default;
  Plane(int w, int h) { resize(w, h); }

  /// Keeps its memory, so that a stream of frames allocates nothing.
  void resize(int w, int h) {
    width = w, height = h;
    pixels.resize(size_t(w) * h);
  }

  T* row(int y) { return pixels.data() + size_t(y) * width; }
  const T* row(int y) const { return pixels.data() + size_t(y) * width; }

  bool contains(const Vec2& p) const {
    return p.x() > -0.5f && p.y() > -0.5f && p.x() < width - 0.51f && p.y() < height - 0.51f;
  }

  /// The nearest pixel; zero outside.
  T at(const Vec2& p) const {
    return contains(p) ? row(int(p.y() + 0.5f))[int(p.x() + 0.5f)] : T{};
  }
};

}  // namespace gam
