#include "shape/shape_model.hpp"

#include <random>
#include <stdexcept>

namespace gam {
namespace {

constexpr size_t kMaxFitPoints = 1000;

/// A coarse level has at most and at least so many points,
constexpr size_t kMaxCoarsePoints = 128, kMinCoarsePoints = 24;

/// and at least this radius in its own pixels and this score in its own image.
constexpr float kMinRadius = 6, kMinQuality = 0.7f;

EdgePoints shuffled(EdgePoints points, const Vec2& origin, size_t most) {
  std::mt19937 random(1);
  for (size_t i = points.size(); i > 1; --i) std::swap(points[i - 1], points[random() % i]);
  points.resize(std::min(points.size(), most));
  for (EdgePoint& point : points) point.position -= origin;
  return points;
}

/// The edges of a coarse level that continue some of the fine points.
EdgePoints coarsen(const EdgePoints& fine, const EdgeImage& isolated, int level) {
  EdgePoints kept;
  for (int channel = 0; channel < isolated.channels(); ++channel) {
    Plane<float> near(isolated[level].width(), isolated[level].height());
    bool is_used = false;
    for (const EdgePoint& point : fine) {
      for (float shift : {-0.6f, 0.f, 0.6f}) {
        const Vec2 at = EdgeImage::to_level(point.position, level) + shift * point.normal;
        if (point.channel != channel || !near.contains(at)) continue;
        float& contrast = near.row(int(at.y() + 0.5f))[int(at.x() + 0.5f)];
        contrast = std::max(contrast, point.contrast);
        is_used = true;
      }
    }
    if (!is_used) continue;
    for (const EdgePoint& point : find_edges(isolated, level, channel, 6)) {
      const float contrast = near.at(point.position);
      if (contrast > 0 && point.contrast > 0.2f * contrast) kept.push_back(point);
    }
  }
  return kept;
}

}  // namespace

ShapeModel::ShapeModel(const EdgePoints& points, const EdgeImage& isolated, const EdgeImage& image,
                       const Vec2& origin) {
  if (points.size() < 4) throw std::invalid_argument("a shape needs at least 4 edge points");
  CentredEdges all(points);
  const Vec2 reference = all.reference;
  all.reference += origin;
  all.points = shuffled(all.points, Vec2::Zero(), kMaxFitPoints);
  edges_ = std::make_shared<CentredEdges>(std::move(all));
  levels_.push_back({edges_->points, 0.95f});
  for (int level = 1; level < std::min(isolated.size(), image.size()); ++level) {
    const EdgePoints coarse = shuffled(coarsen(points, isolated, level),
                                       EdgeImage::to_level(reference, level), kMaxCoarsePoints);
    // Pixels that large show what lies around the shape as much as the shape itself.
    const float least = level < 5 ? kMinRadius : 4 * kMinRadius;
    if (coarse.size() < kMinCoarsePoints || radius() < least * float(1 << level)) break;
    const float quality = quality_of(coarse, image, EdgeImage::to_level(reference, level), level);
    if (quality < kMinQuality) break;
    levels_.push_back({coarse, quality});
  }
}

float ShapeModel::quality_of(const EdgePoints& points, const EdgeImage& image, const Vec2& centre,
                             int level) const {
  // The search meets the shape up to half a step away from its grid of angles.
  Similarity similarity(image[level], points, Polarity::kUse, 0.3f);
  float sum = 0;
  for (float turn : {-0.5f, -0.25f, 0.25f, 0.5f}) {
    std::vector<Peak> peaks;
    similarity.turn_to(rotation(turn * step(level)));
    similarity.scan(centre.array() - 1, centre.array() + 1, peaks);
    float best = 0;
    for (const Peak& peak : peaks) best = std::max(best, peak.score);
    sum += best;
  }
  return sum / 4;
}

}  // namespace gam
