#include "shape/similarity.hpp"

#include "simd/dispatch.hpp"

namespace gam {
namespace {

/// A perfect point adds this to the kernel's sum.
constexpr float kPerPoint = kUnit * kUnit / 32.f;

int nearest(float value) { return int(value + 16384.5f) - 16384; }

}  // namespace

Similarity::Similarity(const EdgeImage::Level& level, const EdgePoints& points, Polarity polarity,
                       float min_score)
    : level_(level),
      points_(points),
      polarity_(polarity),
      count_(int(std::min(points.size(), kMaxSearchPoints))) {
  for (int check = 0; check * kCheckEvery < count_; ++check) {
    const float done = float(std::min((check + 1) * kCheckEvery, count_)), left = count_ - done;
    // The safe bound assumes that all remaining points match. A random sample of a true match
    // rarely falls two deviations short of its share, which ends the search far sooner.
    const float safe = min_score * count_ - left;
    const float likely = min_score * done - 1.1f * std::sqrt(done * left / count_);
    needed_[check] = int16_t(kPerPoint * std::max(safe, likely));
  }
}

void Similarity::turn_to(const Mat2& linear) {
  const Mat2 turn = normal_map(linear);
  const int stride = level_.stride();
  first_.setZero(), last_.setZero();
  for (int i = 0; i < count_; ++i) {
    const Vec2 at = linear * points_[i].position,
               along = float(kUnit) * (turn * points_[i].normal).normalized();
    pixels_[i] = {nearest(at.x()), nearest(at.y())};
    first_ = first_.min(pixels_[i]), last_ = last_.max(pixels_[i]);
    placed_[i] = {points_[i].channel * stride + pixels_[i].y() * level_.dx.width + pixels_[i].x(),
                  int16_t(nearest(along.x())), int16_t(nearest(along.y()))};
  }
}

void Similarity::scan(const Vec2& low, const Vec2& high, std::vector<Peak>& peaks) {
  const Eigen::Array2i size(level_.width(), level_.height());
  const Vec2 limit = (size - 1).cast<float>();
  const Eigen::Array2i from = low.cwiseMax(0).cwiseMin(2 * limit).unaryExpr(&nearest);
  const Eigen::Array2i to = high.cwiseMin(limit).cwiseMax(-limit).unaryExpr(&nearest);
  for (int top = from.y(); top <= to.y(); top += kRun) {
    for (int left = from.x(); left <= to.x(); left += kRun) {
      const Eigen::Array2i corner(left, top);
      const auto inside = [&](const Eigen::Array2i& offset) {
        return (corner + offset >= -EdgeImage::kBorder).all() &&
               (corner + offset + kRun <= size + EdgeImage::kBorder).all();
      };
      const PlacedPoint* points = placed_;
      if (!inside(first_) || !inside(last_)) {
        for (int i = 0; i < count_; ++i)
          clipped_[i] = inside(pixels_[i]) ? placed_[i] : PlacedPoint{};
        points = clipped_;
      }
      const int lanes = std::min(kRun, to.x() - left + 1);
      for (int y = top; y < top + kRun && y <= to.y(); ++y) {
        int16_t sums[kRun];
        const int offset = level_.offset(left, y);
        if (!kernels().score_run(&level_.dx.pixels[offset], &level_.dy.pixels[offset], points,
                                 count_, polarity_, needed_, sums))
          continue;
        for (int k = 0; k < lanes; ++k) {
          if (sums[k] >= needed_[(count_ - 1) / kCheckEvery] && (k == 0 || sums[k] > sums[k - 1]) &&
              (k == lanes - 1 || sums[k] >= sums[k + 1])) {
            peaks.push_back({Vec2(left + k, y), sums[k] / (kPerPoint * count_)});
          }
        }
      }
    }
  }
}

}  // namespace gam
