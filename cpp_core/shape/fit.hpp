#pragma once

#include <Eigen/Geometry>
#include <memory>

#include "shape/edges.hpp"

namespace gam {

using Homography = Eigen::Matrix3f;

inline Vec2 mapped(const Homography& h, const Vec2& p) {
  return (h * p.homogeneous()).hnormalized();
}

inline Mat2 jacobian(const Homography& h, const Vec2& p) {
  const Eigen::Vector3f q = h * p.homogeneous();
  return (h.topLeftCorner<2, 2>() - q.hnormalized() * h.bottomLeftCorner<1, 2>()) / q.z();
}

/// What a linear map does to the direction of a gradient.
inline Mat2 normal_map(const Mat2& m) {
  return (Mat2() << m(1, 1), -m(1, 0), -m(0, 1), m(0, 0)).finished();
}

/// Anticlockwise as seen in the image.
inline Mat2 rotation(float angle) {
  const float c = std::cos(angle), s = std::sin(angle);
  return (Mat2() << c, s, -s, c).finished();
}

inline float angle_of(const Mat2& m) { return std::atan2(m(0, 1) - m(1, 0), m.trace()); }

/// Edge points about their centroid.
struct CentredEdges {
  explicit CentredEdges(EdgePoints in_image);

  EdgePoints points;
  Vec2 reference = Vec2::Zero();  ///< The centroid in the model image.
  float radius = 1;
  int channels = 1;  ///< That an image needs.
};
using SharedEdges = std::shared_ptr<const CentredEdges>;

struct ShapeFit {
  SharedEdges edges;
  Homography motion;             ///< From the centred points to the frame.
  float score = 0;               ///< About the visible share of the shape.
  Eigen::Matrix3f covariance;    ///< Of x, y and the angle. Huge along what the shape leaves open.
  std::vector<float> agreement;  ///< For each point, 0 to 1: whether an edge lies there.
  float spread = 1;              ///< Of the edges about the points, in pixels.

  Vec2 position() const { return motion.col(2).hnormalized(); }
  Mat2 linear() const { return jacobian(motion, Vec2::Zero()); }
};

struct FitOptions {
  Polarity polarity = Polarity::kUse;
  bool scales = false;
  float flex = 0;       ///< The share of its radius by which perspective may deform the shape.
  int rounds = 3;       ///< With 0 the motion is only measured.
  int level = 0;        ///< A coarser one reaches farther, and sees blurred edges.
  float tolerance = 0;  ///< Pixels beyond which an edge is another; 0 to go by the size.
  size_t max_points = SIZE_MAX;
  float spread = 1;  ///< From an earlier fit; it says which edges are strays.
};

/// Least squares on the distances between the points and the image's sub-pixel edges.
ShapeFit fit_shape(const EdgeImage& image, const SharedEdges& edges, const Homography& start,
                   const FitOptions& options);

}  // namespace gam
