#pragma once

#include <Eigen/Core>
#include <vector>

#include "base/match.hpp"

namespace gam {

/// Point pairs, scaled for well-conditioned fits. Matrices are in those coordinates; errors are
/// squared pixels.
class PointPairs {
 public:
  using Matrix = Eigen::Matrix3d;

  explicit PointPairs(const Matches& matches);

  Matrix fit_homography(const std::vector<int>& ids) const;

  /// The eight-point algorithm. With an earlier estimate, pairs are weighted so that it minimises
  /// the distances of those within about `threshold` pixels.
  Matrix fit_fundamental(const std::vector<int>& ids, const Matrix* earlier = nullptr,
                         float threshold = 0) const;

  /// The geometry of a plane and two pairs off it.
  Matrix fundamental_from_parallax(const Matrix& homography, int a, int b) const;

  /// Mean over both images of the squared distance to the epipolar line.
  Eigen::ArrayXf epipolar_errors(const Matrix& fundamental) const;
  Eigen::ArrayXf transfer_errors(const Matrix& homography) const;

  Matrix fundamental_in_pixels(const Matrix& fundamental) const;
  Matrix homography_in_pixels(const Matrix& homography) const;

  /// The side of the area that the second points spread over.
  float extent() const { return 3.5f * unit_; }

 private:
  Eigen::Vector3d first(int i) const { return {x_[i], y_[i], 1}; }
  Eigen::Vector3d second(int i) const { return {u_[i], v_[i], 1}; }
  Matrix scaling(const Vec2& centre) const;

  Eigen::ArrayXf x_, y_, u_, v_;
  Vec2 first_centre_, second_centre_;
  float unit_;
};

}  // namespace gam
