#include "shape/edge_image.hpp"

#include <stdexcept>

#include "simd/dispatch.hpp"

namespace gam {
namespace {

constexpr int kMaxLevels = 7;

/// The deviation of the sensor's noise, from the median of a filter that is blind to straight
/// edges.
float noise_of(const Plane<uint8_t>& grey) {
  std::vector<int> responses;
  const int w = grey.width, step = std::max(1, int(std::sqrt(float(grey.pixels.size()) / 2000)));
  for (int y = 1; y < grey.height - 1; y += step) {
    for (int x = 1; x < w - 1; x += step) {
      const uint8_t* p = grey.row(y) + x;
      const auto bend = [](const uint8_t* q) { return q[-1] - 2 * q[0] + q[1]; };
      responses.push_back(std::abs(bend(p - w) - 2 * bend(p) + bend(p + w)));
    }
  }
  std::nth_element(responses.begin(), responses.begin() + responses.size() / 2, responses.end());
  return float(responses[responses.size() / 2]) / (6 * 0.6745f);
}

}  // namespace

void EdgeImage::build(const ImageRef& grey, Workers& workers) {
  if (grey.channels != 1 || std::min(grey.width, grey.height) < 16 ||
      std::max(grey.width, grey.height) > 8192) {
    throw std::invalid_argument("shapes are sought in grey images of 16 to 8192 pixels a side");
  }
  int count = 1;
  while (count < kMaxLevels && std::min(grey.width, grey.height) >> count >= 8) ++count;
  levels_.resize(count);
  levels_[0].grey.resize(grey.width, grey.height);
  std::copy_n(grey.pixels, levels_[0].grey.pixels.size(), levels_[0].grey.pixels.data());
  noise_ = noise_of(levels_[0].grey);

  for (int i = 0; i < count; ++i) {
    Level& level = levels_[i];
    const int width = grey.width >> i, height = grey.height >> i;
    level.grey.resize(width, height);
    for (int y = 0; i > 0 && y < height; ++y) {
      const auto& finer = levels_[i - 1].grey;
      kernels().halve_row(finer.row(2 * y), finer.row(2 * y + 1), width, level.grey.row(y));
    }
    if (level.dx.width != width + 2 * kBorder || level.dx.height != height + 2 * kBorder) {
      level.dx = level.dy = Plane<int8_t>(width + 2 * kBorder, height + 2 * kBorder);
    }
    workers.batched(
        height - 2,
        [&](size_t row) {
          const int y = int(row) + 1, offset = level.offset(0, y);
          kernels().direction_row(level.grey.row(y), width, min_contrast(i),
                                  &level.dx.pixels[offset], &level.dy.pixels[offset]);
        },
        128);
  }
}

}  // namespace gam
