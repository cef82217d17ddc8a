#include "shape/search.hpp"

#include <unordered_map>

namespace gam {
namespace {

constexpr size_t kSpareCandidates = 400;
constexpr size_t kRoughFitPoints = 96;
constexpr float kRoughSpread = 0.4f;
constexpr size_t kPackSize = 3;
/// Ignoring the sign of each point, clutter alone scores about 0.64, so the bar is raised by this
/// share.
constexpr float kChanceShare = 0.35f;
/// Whole pixels and steps of angle cost a true match a little of its score.
constexpr float kGridLoss = 0.95f;
/// A shape that scores this on a coarser level, and less on the finest, is blurred.
constexpr float kBlurredScore = 0.8f, kBlurLoss = 0.9f;

constexpr float kNearMiss = 0.7f;

/// The reference point in the frame, and the turn and the scale in the plane.
struct Pose {
  Vec2 position = Vec2::Zero();
  float angle = 0, scale = 1;
};

struct Candidate {
  Pose pose;
  float score;
  float top_score = 0;                         ///< On the first level.
  Homography motion = Homography::Identity();  ///< Once it is fitted.
  float spread = 1;
  int level = 0;  ///< On which it is fitted.
};

/// The level whose pixels are about as large as the shape's deformation.
int level_of_flex(float pixels, const EdgeImage& image) {
  return std::min({int(std::log2(std::max(pixels / 1.5f, 1.f))), 3, image.size() - 1});
}

/// Edges at other depths than the shape's plane miss their places by a share of its size.
float score_with_parallax(const EdgeImage& image, const ShapeFit& fit, FitOptions options) {
  if (level_of_flex(options.flex * fit.edges->radius * scale_of(fit.linear()), image) < 2)
    return fit.score;
  options.rounds = 0, options.level = 1;
  const ShapeFit coarse = fit_shape(image, fit.edges, fit.motion, options);
  float sum = 0;
  for (size_t i = 0; i < fit.agreement.size(); ++i)
    sum += std::max(fit.agreement[i], kNearMiss * coarse.agreement[i]);
  return sum / float(fit.agreement.size());
}

/// For scales within one octave. A shape that appears small is compared by its coarser levels.
class Search {
 public:
  Search(const ShapeModel& shape, const EdgeImage& image, const SearchRange& range,
         const SearchOptions& options)
      : shape_(shape),
        image_(image),
        range_(range),
        options_(options),
        plane_from_frame_(range.frame_from_plane.inverse()),
        outer_(jacobian(range.frame_from_plane, range.centre)),
        zoom_(scale_of(outer_ * range.plane_from_shape)),
        octave_(std::clamp(int(0.4f - std::log2(zoom_ * range.max_scale)), 0, shape.size() - 1)),
        half_((outer_ * range.half_axes).cwiseAbs().rowwise().sum()) {}

  std::vector<Candidate> run(Workers& workers) const {
    int level = top_level();
    const int finest = std::min(level, level_of_flex(options_.flex * radius(), image_));
    const auto turns = poses(level);
    std::vector<std::vector<Candidate>> found(turns.size());
    workers.batched(turns.size(), [&](size_t i) { found[i] = scan(level, turns[i]); }, 8);
    std::vector<Candidate> candidates = flatten(found);
    const size_t most = options_.max_count;
    thin_out(candidates, level, level > finest ? 8 * most + kSpareCandidates : 6 * most + 32);

    for (const int top = level; level-- > finest;) {
      workers.batched(
          candidates.size(), [&](size_t i) { candidates[i] = descend(candidates[i], level); }, 8);
      if (level == top - 1) add_packed(candidates, level);
      thin_out(candidates, level, level > finest ? 4 * most + kSpareCandidates / 2 : 3 * most + 16);
    }
    workers.batched(
        candidates.size(), [&](size_t i) { candidates[i] = fit_roughly(candidates[i]); }, 4);
    thin_out(candidates, 0, most);
    return candidates;
  }

  FitOptions fit_options() const {
    return {options_.polarity, range_.max_scale > range_.min_scale, options_.flex};
  }

 private:
  float radius() const { return shape_.radius() * zoom_ * range_.max_scale; }

  /// The turn, or relative change of scale, that moves the rim by a little over a pixel of a level.
  float step(int level) const { return std::min(1.4f * float(1 << level) / radius(), 0.25f); }

  Mat2 outer_at(const Vec2& position) const {
    const Homography& h = range_.frame_from_plane;
    return h(2, 0) == 0 && h(2, 1) == 0 ? outer_ : jacobian(h, mapped(plane_from_frame_, position));
  }

  Mat2 linear(const Pose& pose) const {
    return outer_at(pose.position) * (pose.scale * rotation(pose.angle)) * range_.plane_from_shape;
  }

  Vec2 centre_at(float angle) const {
    return mapped(range_.frame_from_plane, range_.centre + rotation(angle) * range_.arm);
  }

  int top_level() const {
    const Vec2 extent = (2 * half_).cwiseMin(Vec2(image_[0].width(), image_[0].height()));
    const auto runs = [&](int level) {
      const Vec2 pixels = extent / float(1 << level);
      return (pixels.x() / kRun + 1) * (pixels.y() + 6) * float(poses(level).size());
    };
    const int flexed = level_of_flex(options_.flex * radius(), image_);
    int level = std::min(shape_.size() - octave_, image_.size()) - 1;
    while (level > flexed && runs(level - 1) < options_.cheap_runs) --level;
    return level;
  }

  /// All angles and scales of the range, one step apart.
  std::vector<Pose> poses(int level) const {
    const float span = std::min(range_.max_angle - range_.min_angle, 2 * kPi),
                first = (range_.min_angle + range_.max_angle - span) / 2,
                growth = std::log(range_.max_scale / range_.min_scale);
    const int scales = std::max(1, int(std::ceil(growth / step(level))));
    const int angles = std::max(1, int(std::ceil(span / step(level))));
    std::vector<Pose> all;
    for (int s = 0; s < scales; ++s) {
      for (int a = 0; a < angles; ++a) {
        const float angle = first + span * (a + 0.5f) / angles;
        all.push_back(
            {centre_at(angle), angle, range_.min_scale * std::exp(growth * (s + 0.5f) / scales)});
      }
    }
    return all;
  }

  Similarity similarity_on(int level) const {
    const float chance = options_.polarity == Polarity::kIgnoreLocal ? kChanceShare : 0;
    const float score = options_.min_score + chance * (1 - options_.min_score);
    const auto& own = shape_[level + octave_];
    return {image_[level], own.points, options_.polarity, kGridLoss * score * own.quality};
  }

  std::vector<Candidate> scan(int level, const Pose& turn) const {
    Similarity similarity = similarity_on(level);
    similarity.turn_to(float(1 << octave_) * linear(turn));
    const float slack = float(1 << level) + (outer_ * range_.arm).norm() * step(level) / 2;
    std::vector<Peak> peaks;
    similarity.scan(EdgeImage::to_level((turn.position - half_).array() - slack, level),
                    EdgeImage::to_level((turn.position + half_).array() + slack, level), peaks);
    std::vector<Candidate> found;
    for (const Peak& peak : peaks) {
      const Pose pose{EdgeImage::from_level(peak.position, level), turn.angle, turn.scale};
      if (allows(pose, 1.5f * slack)) found.push_back({pose, peak.score, peak.score});
    }
    return found;
  }

  /// The best pose on `level` around one from the level above. Its score is 0 if there is none.
  Candidate descend(const Candidate& coarse, int level) const {
    Similarity similarity = similarity_on(level);
    const Vec2 centre = EdgeImage::to_level(coarse.pose.position, level);
    Candidate best{coarse.pose, 0, coarse.top_score};
    std::vector<Peak> peaks;
    const auto improves = [&](float angle, float scale) {
      peaks.clear();
      similarity.turn_to(float(1 << octave_) * linear({coarse.pose.position, angle, scale}));
      similarity.scan(centre.array() - 2.3f, centre.array() + 2.3f, peaks);
      const float before = best.score;
      for (const Peak& peak : peaks) {
        if (peak.score > best.score)
          best = {{EdgeImage::from_level(peak.position, level), angle, scale},
                  peak.score,
                  coarse.top_score};
      }
      return best.score > before;
    };
    const auto climb = [&](float turn, float growth) {
      const Pose start = best.pose;
      for (float side : {-1.f, 1.f}) {
        for (int k = 1; k <= 3 && improves(start.angle + side * k * turn,
                                           start.scale * (1 + side * k * growth));
             ++k) {
        }
      }
    };
    improves(coarse.pose.angle, coarse.pose.scale);
    climb(step(level), 0);
    if (fit_options().scales) climb(0, step(level));
    // A shape that is surely there may have no sharp edges, or none where a fine grid puts them.
    return best.score == 0 && level < 2 && coarse.score > kBlurredScore ? coarse : best;
  }

  /// Copies that lie close together blend on the top level. They mostly lie in line with those at
  /// the rim of their pack, so the next level is scanned at the commonest angle of those.
  void add_packed(std::vector<Candidate>& candidates, int level) const {
    if (options_.max_count < kPackSize * kPackSize) return;
    thin_out(candidates, level, candidates.size());
    size_t sure = 0;
    while (sure < std::min<size_t>(candidates.size(), 64) && candidates[sure].score > 0.7f) ++sure;
    const auto in_line = [&](const Candidate& one) {
      return std::count_if(candidates.begin(), candidates.begin() + sure, [&](const Candidate& c) {
        return std::abs(c.pose.angle - one.pose.angle) < step(level);
      });
    };
    const auto commonest =
        std::max_element(candidates.begin(), candidates.begin() + sure,
                         [&](const auto& a, const auto& b) { return in_line(a) < in_line(b); });
    if (sure == 0 || size_t(in_line(*commonest)) < kPackSize) return;
    const float angle = commonest->pose.angle;
    const auto more = scan(level, {centre_at(angle), angle, commonest->pose.scale});
    candidates.insert(candidates.end(), more.begin(), more.end());
  }

  Candidate fit_roughly(const Candidate& candidate) const {
    const Pose& start = candidate.pose;
    Homography motion = Homography::Identity();
    motion.topLeftCorner<2, 2>() = linear(start);
    motion.col(2).head<2>() = start.position;
    FitOptions options = fit_options();
    options.max_points = kRoughFitPoints * (options.flex > 0 ? 2 : 1);
    options.rounds = options.flex > 0 || options.scales ? 3 : 2;
    ShapeFit fit = settle(image_, shape_.edges(), motion, options);
    int level = 0;
    if (fit.score < options_.min_score + 0.1f && options.flex == 0 &&
        candidate.top_score > kBlurredScore) {
      options.level = std::min({int(radius() / 32), 2, image_.size() - 1});
      if (options.level > 0) {
        ShapeFit blurred = fit_shape(image_, shape_.edges(), motion, options);
        if (blurred.score > kBlurredScore)
          fit = blurred, fit.score *= kBlurLoss, level = options.level;
      }
    }
    const Mat2 turn =
        outer_at(fit.position()).inverse() * fit.linear() * range_.plane_from_shape.inverse();
    const Pose pose{fit.position(), angle_of(turn), scale_of(turn)};
    const bool is_good = fit.score > options_.min_score - (options.flex > 0 ? 0.2f : 0.1f) &&
                         allows(pose, 2 + 2 * options.flex * radius());
    return {pose, is_good ? fit.score : 0, candidate.top_score, fit.motion, fit.spread, level};
  }

  /// Keeps the best of each cluster of poses that are about a step of `level` apart.
  void thin_out(std::vector<Candidate>& candidates, int level, size_t most) const {
    std::vector<int> order(candidates.size());
    for (size_t i = 0; i < order.size(); ++i) order[i] = int(i);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return candidates[a].score > candidates[b].score; });
    // Fitted candidates that lie so near are the same object.
    const float cell = std::max(3.f * float(1 << level), options_.lead < 1 ? radius() / 4 : 0),
                turn = 1.5f * step(level);
    std::unordered_multimap<int, int> taken;
    std::vector<Candidate> kept;
    for (int index : order) {
      const Pose& pose = candidates[index].pose;
      const float score = candidates[index].score;
      if (score <= 0 || kept.size() == most) break;
      const Eigen::Array2i near = (pose.position / cell).array().round().cast<int>();
      bool shadowed = false;
      for (int i = 0; i < 4 && !shadowed; ++i) {
        const auto [begin, end] = taken.equal_range((near.y() - i / 2) * 8192 + near.x() - i % 2);
        for (auto entry = begin; entry != end && !shadowed; ++entry) {
          const Candidate& other = candidates[entry->second];
          shadowed = (other.pose.position - pose.position).cwiseAbs().maxCoeff() < cell / 2 &&
                     (other.score > score + (level ? 3 : 1) * options_.lead ||
                      (std::abs(std::remainder(other.pose.angle - pose.angle, 2 * kPi)) < turn &&
                       std::abs(other.pose.scale - pose.scale) < turn * pose.scale));
        }
      }
      // Shadowed poses cast shadows too, so that only local maxima are left.
      if (!shadowed || level > 0)
        taken.emplace(int(pose.position.y() / cell) * 8192 + int(pose.position.x() / cell), index);
      if (!shadowed) kept.push_back(candidates[index]);
    }
    candidates = std::move(kept);
  }

  /// `slack` is in pixels of the frame.
  bool allows(const Pose& pose, float slack) const {
    const Vec2 offset = mapped(plane_from_frame_, pose.position) - range_.centre -
                        rotation(pose.angle) * range_.arm;
    const float turn =
        std::remainder(pose.angle - (range_.min_angle + range_.max_angle) / 2, 2 * kPi);
    const float leeway = slack / radius();
    const auto within = [&](const Vec2& axis) {
      return std::abs(offset.dot(axis.normalized())) <= axis.norm() + slack / scale_of(outer_);
    };
    return within(range_.half_axes.col(0)) && within(range_.half_axes.col(1)) &&
           std::abs(turn) <= (range_.max_angle - range_.min_angle) / 2 + leeway &&
           pose.scale >= range_.min_scale * (1 - leeway) &&
           pose.scale <= range_.max_scale * (1 + leeway);
  }

  const ShapeModel& shape_;
  const EdgeImage& image_;
  const SearchRange& range_;
  const SearchOptions& options_;
  Homography plane_from_frame_;
  Mat2 outer_;
  float zoom_;
  int octave_;
  Vec2 half_;
};

}  // namespace

ShapeFit settle(const EdgeImage& image, const SharedEdges& edges, const Homography& start,
                FitOptions options) {
  const float radius = edges->radius * scale_of(jacobian(start, Vec2::Zero()));
  Homography motion = start;
  for (options.level = level_of_flex(options.flex * radius, image);; --options.level) {
    ShapeFit fit = fit_shape(image, edges, motion, options);
    if (options.level == 0) return fit;
    motion = fit.motion;
  }
}

std::vector<ShapeFit> find_shape(const ShapeModel& shape, const EdgeImage& image,
                                 const SearchRange& range, const SearchOptions& options,
                                 Workers& workers) {
  std::vector<ShapeFit> fits;
  for (SearchRange octave = range; octave.max_scale >= range.min_scale;) {
    const bool is_last = octave.max_scale < 2.2f * range.min_scale;
    octave.min_scale = is_last ? range.min_scale : octave.max_scale / 2;
    const Search search(shape, image, octave, options);
    const std::vector<Candidate> candidates = search.run(workers);
    const size_t first = fits.size();
    fits.resize(first + candidates.size());
    workers.each(candidates.size(), [&](size_t i) {
      FitOptions last = search.fit_options();
      last.rounds = 1, last.spread = candidates[i].spread, last.level = candidates[i].level;
      // More points would not make the pose of a rough match any better.
      if (last.spread > kRoughSpread && options.flex == 0) last.max_points = 4 * kRoughFitPoints;
      fits[first + i] = fit_shape(image, shape.edges(), candidates[i].motion, last);
      if (last.level) fits[first + i].score *= kBlurLoss;
      if (options.flex > 0)
        fits[first + i].score = score_with_parallax(image, fits[first + i], last);
    });
    octave.max_scale = is_last ? 0 : octave.min_scale;
  }
  fits.erase(std::remove_if(fits.begin(), fits.end(),
                            [&](const ShapeFit& fit) { return !(fit.score >= options.min_score); }),
             fits.end());
  std::stable_sort(fits.begin(), fits.end(),
                   [](const ShapeFit& a, const ShapeFit& b) { return a.score > b.score; });
  fits.resize(std::min(fits.size(), options.max_count));
  return fits;
}

}  // namespace gam
