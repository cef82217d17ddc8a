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
      polarity_(polarity),
      count_(int(std::min<size_t>(points.size(), kMaxSearchPoints))) {
  for (int i = 0; i < count_; ++i) {
    const EdgePoint& point = points[i];
    points_.x[i] = point.position.x(), points_.y[i] = point.position.y();
    points_.normal_x[i] = point.normal.x(), points_.normal_y[i] = point.normal.y();
    points_.channel_offset[i] = point.channel * level.stride();
  }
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
  const float rows[4] = {linear(0, 0), linear(0, 1), linear(1, 0), linear(1, 1)};
  kernels().place_points(points_, count_, rows, level_.directions.width, placed_);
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
      const bool is_whole =
          inside({placed_.left, placed_.top}) && inside({placed_.right, placed_.bottom});
      for (int i = 0; !is_whole && (i < count_ || i % kCheckEvery); ++i) {
        const bool is_inside = i < count_ && inside({placed_.x[i], placed_.y[i]});
        clipped_.offset[i] = is_inside ? placed_.offset[i] : 0;
        clipped_.directions[i] = is_inside ? placed_.directions[i] : 0;
      }
      const int lanes = std::min(kRun, to.x() - left + 1);
      for (int y = top; y < top + kRun && y <= to.y(); ++y) {
        int16_t sums[kRun];
        const int offset = level_.offset(left, y);
        if (!kernels().score_run(&level_.directions.pixels[offset], is_whole ? placed_ : clipped_,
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
