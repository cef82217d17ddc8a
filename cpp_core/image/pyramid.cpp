#include "image/pyramid.hpp"

#include <stdexcept>

#include "simd/dispatch.hpp"

namespace gam {
namespace {

constexpr float kCameraBlur = 0.5f;
constexpr int kRowsPerTask = 48;

void blur(const Plane<uint16_t>& from, float sigma, Plane<uint16_t>& to, Workers& workers) {
  Eigen::Array<float, kBlurTaps, 1> taps;
  for (int i = 0; i < kBlurTaps; ++i) taps[i] = std::exp(-square((i - kBlurTaps / 2) / sigma) / 2);
  taps /= taps.sum();
  to.resize(from.width, from.height);
  workers.batched(
      from.height,
      [&](size_t y) {
        float scratch[kMaxImageSide + kBlurTaps];
        const uint16_t* rows[kBlurTaps];
        for (int i = 0; i < kBlurTaps; ++i) {
          rows[i] = from.row(std::clamp(int(y) + i - kBlurTaps / 2, 0, from.height - 1));
        }
        kernels().blur_row(rows, taps.data(), from.width, scratch, to.row(int(y)));
      },
      kRowsPerTask);
}

void decimate(const Plane<uint16_t>& from, Plane<uint16_t>& to) {
  to.resize((from.width + 1) / 2, (from.height + 1) / 2);
  for (int y = 0; y < to.height; ++y) {
    const uint16_t* in = from.row(2 * y);
    uint16_t* out = to.row(y);
    for (int x = 0, width = to.width; x < width; ++x) out[x] = in[2 * x];
  }
}

template <int kChannels>
void halve_row(const uint8_t* a, const uint8_t* b, int width, std::array<uint8_t, 3>* out) {
  for (int x = 0; x < width; ++x, a += 2 * kChannels, b += 2 * kChannels) {
    for (int c = 0; c < 3; ++c) {
      const int k = c % kChannels;
      out[x][c] = uint8_t((a[k] + a[k + kChannels] + b[k] + b[k + kChannels] + 2) / 4);
    }
  }
}

}  // namespace

void Pyramid::build(const ImageRef& image, Workers& workers) {
  const int shorter = std::min(image.width, image.height);
  if (shorter < kMinImageSide || std::max(image.width, image.height) > kMaxImageSide) {
    throw std::invalid_argument("an image's sides must be 16 to 8192 pixels");
  }
  scratch_.resize(image.width, image.height);
  workers.batched(image.height, [&](size_t y) {
    const uint8_t* in = image.row(int(y));
    uint16_t* out = scratch_.row(int(y));
    if (image.channels == 3) return kernels().grey_row(in, image.width, out);
    for (int x = 0; x < image.width; ++x) out[x] = uint16_t(128 * in[x]);
  });

  int count = 3;
  for (int side = shorter / 2; side >= kMinImageSide; side /= 2) count += 2;
  levels_.resize(count);
  blur(scratch_, std::sqrt(square(sigma(0)) - square(kCameraBlur)), levels_[0].grey, workers);
  for (int i = 1; i < count; ++i) {
    const bool halve = i >= 3 && i % 2 == 1;
    if (halve) decimate(levels_[i - 1].grey, scratch_);
    levels_[i].stride = levels_[i - 1].stride * (halve ? 2 : 1);
    // Blurring a level by its own sigma gives the next.
    blur(halve ? scratch_ : levels_[i - 1].grey, sigma(float(i - 1)) / levels_[i].stride,
         levels_[i].grey, workers);
  }
  build_colours(image, workers);
}

void Pyramid::build_colours(const ImageRef& image, Workers& workers) {
  colours_.resize(size() / 2 + 1);
  ImageRef from = image;
  for (auto& to : colours_) {
    to.resize(from.width / 2, from.height / 2);
    workers.batched(to.height, [&](size_t y) {
      (from.channels == 3 ? halve_row<3> : halve_row<1>)(from.row(2 * int(y)),
                                                         from.row(2 * int(y) + 1), to.width,
                                                         to.row(int(y)));
    });
    from = {to.pixels[0].data(), to.width, to.height, 3};
  }
  const auto& pixels = colours_[1].pixels;
  has_colour_ = std::any_of(pixels.begin(), pixels.end(), [](const auto& p) {
    return std::abs(p[0] - p[1]) > 3 || std::abs(p[2] - p[1]) > 3;
  });
}

void sample_plane(const Plane<uint16_t>& plane, int stride, const Region& grid, Patch& out) {
  const float s = 1.f / stride;
  const float map[6] = {s * grid.centre.x(), s * grid.centre.y(), s * grid.axes(0, 0),
                        s * grid.axes(0, 1), s * grid.axes(1, 0), s * grid.axes(1, 1)};
  kernels().sample(plane.pixels.data(), plane.width, plane.height, map, out);
}

void Pyramid::sample(const Region& grid, Patch& out) const {
  // A level's step squared doubles from one to the next, so the exponent picks the nearest.
  const float area = std::abs(grid.axes.determinant()) / square(kFinestStep);
  const Level& level = levels_[std::clamp(std::ilogb(area * 1.414f), 0, size() - 1)];
  sample_plane(level.grey, level.stride, grid, out);
}

void Pyramid::sample_colours(const Region& grid, std::array<Colour, 16>& out) const {
  const int level = std::clamp(std::ilogb(scale_of(grid.axes) * 1.2f), 1, int(colours_.size()));
  const auto& plane = colours_[level - 1];
  const float shrink = 1.f / float(1 << level);
  const auto colour = [&](int x, int y) {
    const auto& p = plane.row(y)[x];
    return Colour(p[0], p[1], p[2]);
  };
  for (int i = 0; i < 16; ++i) {
    const Vec2 p = grid.centre + grid.axes * Vec2(float(i % 4) - 1.5f, float(i / 4) - 1.5f);
    const float x = std::min(plane.width - 1.01f, std::max(0.f, (p.x() + 0.5f) * shrink - 0.5f));
    const float y = std::min(plane.height - 1.01f, std::max(0.f, (p.y() + 0.5f) * shrink - 0.5f));
    const int column = int(x), row = int(y);
    const float fx = x - column, fy = y - row;
    out[i] = (1 - fy) * ((1 - fx) * colour(column, row) + fx * colour(column + 1, row)) +
             fy * ((1 - fx) * colour(column, row + 1) + fx * colour(column + 1, row + 1));
  }
}

}  // namespace gam
