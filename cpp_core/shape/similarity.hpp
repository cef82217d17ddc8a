#pragma once

#include "shape/fit.hpp"

namespace gam {

struct Peak {
  Vec2 position;  ///< On the level.
  float score;
};

/// Steger's similarity: the mean dot product of a shape's unit gradients with the image's, for
/// one linear map on one level.
class Similarity {
 public:
  /// Positions are given up as soon as they are unlikely to reach `min_score`. The points must be
  /// in random order.
  Similarity(const EdgeImage::Level& level, const EdgePoints& points, Polarity polarity,
             float min_score);

  void turn_to(const Mat2& linear);

  /// Appends the positions between `low` and `high` that reach the minimum and top their left and
  /// right neighbours.
  void scan(const Vec2& low, const Vec2& high, std::vector<Peak>& peaks);

 private:
  const EdgeImage::Level& level_;
  Polarity polarity_;
  int count_;
  int16_t needed_[kMaxSearchPoints / kCheckEvery + 1];
  ShapePoints points_;
  PlacedPoints placed_, clipped_;
};

}  // namespace gam
