#include "shape/search.hpp"

#include <unordered_map>

namespace gam {
namespace {

/// A range that needs no more kernel runs than this is searched on a finer, surer level.
constexpr float kCheapRuns = 400;

constexpr size_t kSpareCandidates = 400;
constexpr size_t kRoughFitPoints = 96;

/// Ignoring the sign of each point, clutter alone scores about 0.64, so the bar is raised by this
/// share.
constexpr float kChanceShare = 0.35f;

/// Whole pixels and steps of angle cost a true match a little of its score.
constexpr float kGridLoss = 0.95f;

struct Candidate {
  ShapePose pose;
  float score;
  float spread = 1;
};

class Search {
 public:
  Search(const ShapeModel& shape, const EdgeImage& image, const SearchRange& range,
         const SearchOptions& options)
      : shape_(shape),
        image_(image),
        range_(range),
        options_(options),
        half_(range.half_axes.cwiseAbs().rowwise().sum()) {}

  int top_level() const {
    const auto& grey = image_[0].grey;
    const Vec2 extent = (2 * half_).cwiseMin(Vec2(grey.width, grey.height));
    const auto runs = [&](int level) {
      const Vec2 pixels = extent / float(1 << level);
      return (pixels.x() / kRun + 1) * (pixels.y() + 6) * float(poses(level).size());
    };
    int level = std::min(shape_.size(), image_.size()) - 1;
    while (level > 0 && runs(level - 1) < kCheapRuns) --level;
    return level;
  }

  /// All angles and scales of the range, one step apart.
  std::vector<ShapePose> poses(int level) const {
    const float span = std::min(range_.max_angle - range_.min_angle, 2 * kPi),
                growth = std::log(range_.max_scale / range_.min_scale);
    const int scales = std::max(1, int(std::ceil(growth / shape_.step(level))));
    std::vector<ShapePose> all;
    for (int s = 0; s < scales; ++s) {
      const float scale = range_.min_scale * std::exp(growth * (s + 0.5f) / scales);
      const int angles = std::max(1, int(std::ceil(span * scale / shape_.step(level))));
      for (int a = 0; a < angles; ++a) {
        all.push_back(
            {Vec2::Zero(),
             (range_.min_angle + range_.max_angle - span) / 2 + span * (a + 0.5f) / angles, scale});
      }
    }
    return all;
  }

  std::vector<Candidate> scan(int level, const ShapePose& turn) const {
    Similarity similarity = similarity_on(level);
    similarity.turn_to(turn.angle, turn.scale);
    const Vec2 centre = range_.centre + turn.rotation() * range_.arm;
    const float slack = float(1 << level) + range_.arm.norm() * shape_.step(level) / 2;
    std::vector<Peak> peaks;
    similarity.scan(EdgeImage::to_level((centre - half_).array() - slack, level),
                    EdgeImage::to_level((centre + half_).array() + slack, level), peaks);
    std::vector<Candidate> found;
    for (const Peak& peak : peaks) {
      const ShapePose pose{EdgeImage::from_level(peak.position, level), turn.angle, turn.scale};
      if (allows(pose, 1.5f * slack)) found.push_back({pose, peak.score});
    }
    return found;
  }

  /// The best pose on `level` around one from the level above. Its score is 0 if there is none.
  Candidate descend(const Candidate& coarse, int level) const {
    Similarity similarity = similarity_on(level);
    const Vec2 centre = EdgeImage::to_level(coarse.pose.position, level);
    Candidate best{coarse.pose, 0};
    std::vector<Peak> peaks;
    const auto improves = [&](float angle, float scale) {
      peaks.clear();
      similarity.turn_to(angle, scale);
      similarity.scan(centre.array() - 2.3f, centre.array() + 2.3f, peaks);
      const float before = best.score;
      for (const Peak& peak : peaks) {
        if (peak.score > best.score)
          best = {{EdgeImage::from_level(peak.position, level), angle, scale}, peak.score};
      }
      return best.score > before;
    };
    const float step = shape_.step(level) / coarse.pose.scale;
    const auto climb = [&](float turn, float growth) {
      const ShapePose start = best.pose;
      for (float side : {-1.f, 1.f}) {
        for (int k = 1; k <= 3 && improves(start.angle + side * k * turn,
                                           start.scale * (1 + side * k * growth));
             ++k) {
        }
      }
    };
    improves(coarse.pose.angle, coarse.pose.scale);
    climb(step, 0);
    if (scales()) climb(0, step);
    return best;
  }

  /// Keeps the best of each cluster of poses that are about a step of `level` apart.
  void thin_out(std::vector<Candidate>& candidates, int level, size_t most) const {
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const Candidate& a, const Candidate& b) { return a.score > b.score; });
    const float reach = 1.5f * float(1 << level);
    std::unordered_multimap<int, ShapePose> taken;
    size_t kept = 0;
    for (const Candidate& candidate : candidates) {
      if (candidate.score <= 0 || kept == most) break;
      const ShapePose& pose = candidate.pose;
      const int x = int(pose.position.x() / (2 * reach) + 0.5f),
                y = int(pose.position.y() / (2 * reach) + 0.5f);
      bool shadowed = false;
      for (int i = 0; i < 4 && !shadowed; ++i) {
        const auto [begin, end] = taken.equal_range((y - i / 2) * 8192 + x - i % 2);
        shadowed = std::any_of(begin, end,
                               [&](const auto& entry) { return close(entry.second, pose, level); });
      }
      // Shadowed poses cast shadows too, so that only local maxima are left.
      if (!shadowed || level > 0)
        taken.emplace(
            int(pose.position.y() / (2 * reach)) * 8192 + int(pose.position.x() / (2 * reach)),
            pose);
      if (!shadowed) candidates[kept++] = candidate;
    }
    candidates.resize(kept);
  }

  bool close(const ShapePose& a, const ShapePose& b, int level) const {
    const float step = 1.5f * shape_.step(level);
    return (a.position - b.position).cwiseAbs().maxCoeff() < 1.5f * float(1 << level) &&
           std::abs(std::remainder(a.angle - b.angle, 2 * kPi)) * a.scale < step &&
           std::abs(a.scale - b.scale) < step * a.scale;
  }

  bool allows(const ShapePose& pose, float slack) const {
    const Vec2 offset = pose.position - range_.centre - pose.rotation() * range_.arm;
    const float turn =
        std::remainder(pose.angle - (range_.min_angle + range_.max_angle) / 2, 2 * kPi);
    const float leeway = slack / shape_.radius();
    const auto within = [&](const Vec2& axis) {
      return std::abs(offset.dot(axis.normalized())) <= axis.norm() + slack;
    };
    return within(range_.half_axes.col(0)) && within(range_.half_axes.col(1)) &&
           std::abs(turn) <= (range_.max_angle - range_.min_angle) / 2 + leeway &&
           pose.scale >= range_.min_scale - leeway && pose.scale <= range_.max_scale + leeway;
  }

  bool scales() const { return range_.max_scale > range_.min_scale; }

 private:
  Similarity similarity_on(int level) const {
    const float chance = options_.polarity == Polarity::kIgnoreLocal ? kChanceShare : 0;
    const float score = options_.min_score + chance * (1 - options_.min_score);
    return {image_[level], shape_[level].points, options_.polarity,
            kGridLoss * score * shape_[level].quality};
  }

  const ShapeModel& shape_;
  const EdgeImage& image_;
  const SearchRange& range_;
  const SearchOptions& options_;
  Vec2 half_;
};

}  // namespace

std::vector<ShapeFit> find_shape(const ShapeModel& shape, const EdgeImage& image,
                                 const SearchRange& range, const SearchOptions& options,
                                 Workers& workers) {
  const Search search(shape, image, range, options);
  int level = search.top_level();
  const auto turns = search.poses(level);
  std::vector<std::vector<Candidate>> found(turns.size());
  workers.batched(turns.size(), [&](size_t i) { found[i] = search.scan(level, turns[i]); }, 8);
  std::vector<Candidate> candidates = flatten(found);
  search.thin_out(candidates, level, 8 * options.max_count + kSpareCandidates);
  while (level-- > 0) {
    workers.batched(
        candidates.size(), [&](size_t i) { candidates[i] = search.descend(candidates[i], level); },
        8);
    search.thin_out(
        candidates, level,
        level ? 4 * options.max_count + kSpareCandidates / 2 : 3 * options.max_count + 16);
  }

  const EdgePoints& all = shape[0].points;
  const EdgePoints few(all.begin(), all.begin() + std::min(all.size(), kRoughFitPoints));
  workers.batched(
      candidates.size(),
      [&](size_t i) {
        const ShapeFit rough =
            fit_shape(image, few, candidates[i].pose, {options.polarity, search.scales(), 3});
        candidates[i] = {rough.pose,
                         rough.score > options.min_score - 0.1f && search.allows(rough.pose, 2)
                             ? rough.score
                             : 0,
                         rough.spread};
      },
      4);
  search.thin_out(candidates, 0, options.max_count);
  std::vector<ShapeFit> fits(candidates.size());
  workers.each(fits.size(), [&](size_t i) {
    fits[i] = fit_shape(image, all, candidates[i].pose,
                        {options.polarity, search.scales(), 1, candidates[i].spread});
  });
  fits.erase(std::remove_if(fits.begin(), fits.end(),
                            [&](const ShapeFit& fit) { return fit.score < options.min_score; }),
             fits.end());
  std::stable_sort(fits.begin(), fits.end(),
                   [](const ShapeFit& a, const ShapeFit& b) { return a.score > b.score; });
  return fits;
}

}  // namespace gam
