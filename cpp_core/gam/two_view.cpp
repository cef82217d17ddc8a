#include "gam/two_view.hpp"

#include <numeric>
#include <random>
#include <unordered_set>

#include "gam/group.hpp"
#include "geometry/epipolar.hpp"

namespace gam {
namespace {

using Matrix = PointPairs::Matrix;

constexpr int kPlaneSamples = 40, kFundamentalSamples = 80, kParallaxSamples = 80,
              kMaxNearMisses = 8;
constexpr size_t kMaxFitPairs = 400, kTypicalGams = 4;

/// Points stray farther from a homography than from a line, and real walls are not quite flat.
constexpr float kPlaneSlack = 2;

/// Linear maps within this share of each other are alike.
constexpr float kAlike = 0.45f;

/// What a match counts for that is alone in its GAM.
constexpr float kSingleton = 0.3f;

/// Parallax counts from this many median errors, so that a short baseline is no plane.
constexpr float kParallax = 12;

/// Support off the plane must top chance by so many deviations, and by this much.
constexpr float kDeviations = 4, kLeastParallax = 1.5f;

/// A guess with this share of the best support is worth refitting.
constexpr float kNearMiss = 0.9f;

/// Matches are neighbours within this many GAM thresholds.
constexpr float kReach = 8;

/// A fit through its own sample proves nothing; a plane and an epipolar geometry need this much.
constexpr float kLeastPlane = 7, kLeastEpipolar = 9;

struct Model {
  Matrix matrix = Matrix::Zero();
  float support = 0;
  int near_misses = 0;  // Guesses that were refitted though they did not lead.
};

/// The paper fits the largest GAM, then adds the next while the inliers grow. One flat GAM, or one
/// stray match in it, would derail that. So fits start from samples of the GAMs in the same order
/// of size, a plane is fitted beside them, and matches count by the size of their GAM.
class Filter {
 public:
  Filter(const Matches& matches, const std::vector<std::vector<int>>& gams, float threshold)
      : pairs_(matches), threshold_(threshold), trust_(matches.size()) {
    // A match counts by its GAM's size, and by whether it turns and scales as a large GAM does.
    std::vector<Mat2> typical;
    for (size_t g = 0; g < std::min(gams.size(), kTypicalGams) &&
                       gams[g].size() >= std::max<size_t>(3, std::min<size_t>(6, gams[0].size()));
         ++g) {
      for (size_t k = 0; k < 3; ++k)
        typical.push_back(matches[gams[g][(2 * k + 1) * gams[g].size() / 6]].map.linear);
    }
    std::vector<int> unlikely;
    // One keypoint may be the nearest to hundreds. A map that collapses the image would fit them
    // all.
    std::unordered_set<int64_t> targets(2 * matches.size());
    for (const auto& gam : gams) {
      for (int id : gam) {
        const Mat2& own = matches[id].map.linear;
        const size_t alike = std::count_if(typical.begin(), typical.end(), [&](const Mat2& other) {
          return (own - other).squaredNorm() < square(kAlike) * other.squaredNorm();
        });
        const Vec2& to = matches[id].map.to;
        const bool repeated =
            !targets.insert(int64_t(to.x()) * (int64_t(1) << 32) + int64_t(to.y())).second;
        const bool likely = 4 * alike >= typical.size() || gam.size() >= 8;
        trust_[id] = std::min(1.f, float(gam.size() - 1) / 5 + kSingleton) * (likely ? 1 : 0.1f);
        if (repeated) trust_[id] = 0;
        (likely ? order_ : unlikely).push_back(id);
      }
      if (gam.size() >= 3) trusted_ = order_.size();
    }
    order_.insert(order_.end(), unlikely.begin(), unlikely.end());
    trusted_ = std::max(trusted_, std::min<size_t>(order_.size(), 16));
    largest_ = std::clamp<size_t>(gams[0].size(), 8, trusted_);
  }

  Model plane() {
    Model best;
    for (int i = 0; i < kPlaneSamples; ++i) {
      improve(best, pairs_.fit_homography(sample(order_, pool(i, kPlaneSamples), 4)), true);
    }
    return best;
  }

  Model epipolar(const Model& plane) {
    Model best;
    const Eigen::ArrayXf on_plane = errors(plane.matrix, true);
    std::vector<int> on, off;
    for (int id : order_) (on_plane[id] < 1 ? on : off).push_back(id);
    const size_t trusted_off = std::count_if(&order_[0], &order_[0] + trusted_,
                                             [&](int id) { return !(on_plane[id] < 1); });
    for (int i = 0; i < kFundamentalSamples; ++i) {
      std::vector<int> ids = sample(order_, pool(i, kFundamentalSamples), 8);
      if (i % 2 && on.size() >= 5 && trusted_off >= 4) {  // Eight points on one plane fix nothing.
        ids = sample(off, 4 + (trusted_off - 4) * i / kFundamentalSamples, 4);
        for (int id : sample(on, on.size(), 5)) ids.push_back(id);
      }
      improve(best, pairs_.fit_fundamental(ids), false);
    }
    for (int i = 0; i < kParallaxSamples && off.size() >= 2; ++i) {
      const auto two = sample(off, std::min<size_t>(off.size(), 4 + i), 2);
      improve(best, pairs_.fundamental_from_parallax(plane.matrix, two[0], two[1]), false);
    }
    return best;
  }

  /// Whether the inliers off the plane are no more than some epipole collects by chance.
  bool is_flat(const Model& plane, const Model& epipolar) const {
    const Eigen::ArrayXf from_plane = pairs_.transfer_errors(plane.matrix),
                         from_line = pairs_.epipolar_errors(epipolar.matrix);
    std::vector<float> squares;
    for (size_t i = 0; i < trusted_; ++i) {
      if (from_line[order_[i]] < square(threshold_)) squares.push_back(from_line[order_[i]]);
    }
    if (squares.empty()) return true;
    std::nth_element(squares.begin(), squares.begin() + squares.size() / 2, squares.end());
    const float parallax = std::clamp(kParallax * std::sqrt(squares[squares.size() / 2]),
                                      threshold_ / 2, 3 * threshold_);
    const Eigen::ArrayXf off = (from_plane < square(parallax)).select(0, trust_);
    const float found =
        (from_line < square(std::min(threshold_, parallax / 2))).select(off, 0).sum();
    return !(found > by_chance(off) + kLeastParallax);
  }

  /// The support that an epipolar geometry finds between unrelated images.
  float by_chance() const { return by_chance(trust_); }

  /// Squared, in units of the threshold.
  Eigen::ArrayXf errors(const Matrix& matrix, bool planar) const {
    return planar
               ? Eigen::ArrayXf(pairs_.transfer_errors(matrix) / square(kPlaneSlack * threshold_))
               : Eigen::ArrayXf(pairs_.epipolar_errors(matrix) / square(threshold_));
  }

  const PointPairs& pairs() const { return pairs_; }

 private:
  float by_chance(const Eigen::ArrayXf& weights) const {
    const float share = 2.5f * threshold_ / pairs_.extent();
    return share * weights.sum() + kDeviations * std::sqrt(share * weights.square().sum());
  }

  size_t pool(int sample, int samples) const {
    return largest_ + (trusted_ - largest_) * sample / (samples - 1);
  }

  std::vector<int> sample(const std::vector<int>& ids, size_t among, size_t count) {
    std::vector<int> chosen;
    while (chosen.size() < count) {
      const int id = ids[random_() % among];
      if (std::find(chosen.begin(), chosen.end(), id) == chosen.end()) chosen.push_back(id);
    }
    return chosen;
  }

  float support(const Eigen::ArrayXf& errors) const {
    return (errors < 1).select(trust_ * (1 - errors / 2), 0).sum();
  }

  /// Refits a promising guess to its inliers, and keeps it if it beats the best.
  void improve(Model& best, Matrix matrix, bool planar) const {
    Eigen::ArrayXf now = errors(matrix, planar);
    float score = support(now);
    if (!(score > kNearMiss * best.support) ||
        (score < best.support && ++best.near_misses > kMaxNearMisses))
      return;
    for (int round = 0; round < 4; ++round) {
      if (score > best.support) best.matrix = matrix, best.support = score;
      std::vector<int> ids;
      const float reach = round == 0 ? 4 : round == 1 ? 2 : 1;
      std::copy_if(order_.begin(), order_.end(), std::back_inserter(ids),
                   [&](int id) { return now[id] < reach && trust_[id] > 0.15f; });
      if (ids.size() < 8) return;
      const size_t count = std::min(ids.size(), kMaxFitPairs);
      for (size_t i = 0; i < count; ++i) ids[i] = ids[i * ids.size() / count];
      ids.resize(count);
      matrix =
          planar ? pairs_.fit_homography(ids) : pairs_.fit_fundamental(ids, &matrix, threshold_);
      score = support(now = errors(matrix, planar));
    }
    if (score > best.support) best.matrix = matrix, best.support = score;
  }

  PointPairs pairs_;
  float threshold_;
  Eigen::ArrayXf trust_;
  std::vector<int> order_;  // GAM after GAM.
  size_t trusted_ = 0, largest_ = 0;
  std::mt19937 random_{1};
};

}  // namespace

TwoViewResult filter_two_views(const Matches& matches, const TwoViewOptions& options) {
  TwoViewResult out;
  out.inliers.resize(matches.size());
  out.gams = group_sparse(matches, options.gam_threshold, kReach * options.gam_threshold);
  std::stable_sort(out.gams.begin(), out.gams.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  if (matches.size() < 8 || out.gams[0].size() < 3) return out;

  Filter filter(matches, out.gams, options.inlier_threshold);
  const Model plane = filter.plane(), epipolar = filter.epipolar(plane);
  const bool flat = filter.is_flat(plane, epipolar);
  const Model& best = flat ? plane : epipolar;
  if (best.support < (flat ? kLeastPlane : kLeastEpipolar + filter.by_chance())) return out;
  const Eigen::ArrayXf errors = filter.errors(best.matrix, flat);
  for (size_t i = 0; i < matches.size(); ++i) out.inliers[i] = errors[i] < 1;
  if (flat) {
    out.homography = filter.pairs().homography_in_pixels(plane.matrix);
    out.fundamental << 0, 0, 0, -out.homography.row(2), out.homography.row(1);
  } else {
    out.fundamental = filter.pairs().fundamental_in_pixels(epipolar.matrix);
  }
  return out;
}

}  // namespace gam
