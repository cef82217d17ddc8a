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

void EdgeImage::build(const ImageRef& image, Workers& workers) {
  if (std::min(image.width, image.height) < 16 || std::max(image.width, image.height) > 8192) {
    throw std::invalid_argument("shapes are sought in images of 16 to 8192 pixels a side");
  }
  int count = 1;
  while (count < kMaxLevels && std::min(image.width, image.height) >> count >= 8) ++count;
  levels_.resize(count);
  for (int i = 0; i < count; ++i) {
    Level& level = levels_[i];
    const int width = image.width >> i, height = image.height >> i;
    if (int(level.channels.size()) == image.channels && level.width() == width &&
        level.height() == height) {
      continue;
    }
    level.channels.assign(image.channels, Plane<uint8_t>(width, height));
    level.directions =
        Plane<Direction>(width + 2 * kBorder, image.channels * (height + 2 * kBorder));
  }

  auto& finest = levels_[0].channels;
  if (image.channels == 1) {
    std::copy_n(image.pixels, finest[0].pixels.size(), finest[0].pixels.data());
  } else {
    workers.batched(image.height, [&](size_t row) {
      const int y = int(row);
      kernels().opponent_row(image.row(y), image.width, finest[0].row(y), finest[1].row(y),
                             finest[2].row(y));
    });
  }
  noise_ = noise_of(finest[0]);

  for (int i = 0; i < count; ++i) {
    Level& level = levels_[i];
    for (int c = 0; c < image.channels; ++c) {
      Plane<uint8_t>& plane = level.channels[c];
      for (int y = 0; i > 0 && y < plane.height; ++y) {
        const auto& finer = levels_[i - 1].channels[c];
        kernels().halve_row(finer.row(2 * y), finer.row(2 * y + 1), plane.width, plane.row(y));
      }
      workers.batched(
          plane.height - 2,
          [&](size_t row) {
            const int y = int(row) + 1, offset = level.offset(0, y, c);
            kernels().direction_row(plane.row(y), plane.width, min_contrast(i),
                                    &level.directions.pixels[offset]);
          },
          128);
    }
  }
}

}  // namespace gam
