#pragma once

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

namespace gam {

using Vec2 = Eigen::Vector2f;
using Mat2 = Eigen::Matrix<float, 2, 2, Eigen::DontAlign>;

constexpr float kPi = 3.14159265f;

inline float square(float value) { return value * value; }

/// 0 up to `low`, 1 from `high`, linear in between.
inline float ramp(float value, float low, float high) {
  return std::clamp((value - low) / (high - low), 0.f, 1.f);
}

inline float scale_of(const Mat2& m) { return std::sqrt(std::abs(m.determinant())); }

/// Ratio of the singular values: 1 for a similarity, 2 for a surface turned by 60 degrees.
inline float tilt_of(const Mat2& m) {
  const float half = m.squaredNorm() / std::max(2 * std::abs(m.determinant()), 1e-12f);
  return half + std::sqrt(std::max(half * half - 1, 0.f));
}

/// An affine map that is valid near `from`, which it sends to `to`.
struct LocalMap {
  Vec2 from = Vec2::Zero();
  Vec2 to = Vec2::Zero();
  Mat2 linear = Mat2::Identity();

  Vec2 operator()(const Vec2& point) const { return to + linear * (point - from); }
  LocalMap at(const Vec2& point) const { return {point, (*this)(point), linear}; }
  LocalMap inverse() const { return {to, from, linear.inverse()}; }
  LocalMap then(const LocalMap& next) const { return {from, next(to), next.linear * linear}; }
  float scale() const { return scale_of(linear); }
};

/// An affine region: the image of the unit circle under `axes`, moved to `centre`.
struct Region {
  Vec2 centre = Vec2::Zero();
  Mat2 axes = Mat2::Identity();
};

/// A region as NumPy holds it.
struct RegionRecord {
  float centre[2];
  float axes[2][2];

  static RegionRecord of(const Region& own) {
    return {{own.centre.x(), own.centre.y()},
            {{own.axes(0, 0), own.axes(0, 1)}, {own.axes(1, 0), own.axes(1, 1)}}};
  }
  Region region() const {
    return {Vec2(centre), (Mat2() << axes[0][0], axes[0][1], axes[1][0], axes[1][1]).finished()};
  }
};

inline LocalMap map_between(const Region& from, const Region& to) {
  return {from.centre, to.centre, to.axes * from.axes.inverse()};
}

}  // namespace gam
