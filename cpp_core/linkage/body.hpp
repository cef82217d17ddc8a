// A rigid part as points of its surface, and how they compare with a frame that has depth.
#pragma once

#include "fit/cue.hpp"
#include "geometry/raster.hpp"

namespace gam {

struct DepthFrame {
  Pinhole camera;
  Plane<float> depth;  ///< Metres; 0 where there is none.
  Plane<Eigen::Matrix<uint8_t, 3, 1>> colour;
  bool is_grey = false;
};

struct Surfel {
  Vec3 position, normal;
  Vec3 colour;  ///< Negative if it is not known.
};

/// A point of an edge in the image: of print, of a crease or of the rim.
struct Contour {
  Vec3 position, normal;  ///< Of the surface beside it.
  Vec3 outward;           ///< Across the edge, away from that surface.
  float contrast;         ///< 0 if it is not known.
  float polarity;         ///< Of print: 1 if it gets lighter outward, or -1. Else 0.
};

/// Both lists are in random order, so that any first few are a sample.
struct Body {
  std::vector<Surfel> surfels;
  std::vector<Contour> contours;
};

/// kFromBehind: the frame shows a surface just before its back, as of a thin plate.
/// kUnmeasured: the frame has no depth there, as on a surface that is dark, near or steep.
enum class Verdict : int8_t { kUnknown, kSeen, kHidden, kRefuted, kFromBehind, kUnmeasured };

/// `leeway` multiplies the tolerances, for a pose that is not exact.
Verdict judge(const DepthFrame& frame, const Eigen::Isometry3f& pose, const Surfel& surfel,
              float leeway = 1);
Verdict judge(const DepthFrame& frame, const Eigen::Isometry3f& pose, const Contour& contour,
              float leeway = 1);

/// The places of a frame that show bodies which are placed already. No other can be seen there.
class Cover {
 public:
  explicit Cover(const DepthFrame& frame)
      : frame_(frame), taken_(frame.depth.width / kCell + 2, frame.depth.height / kCell + 2) {}

  void add(const Eigen::Isometry3f& pose, const Body& body);
  /// As `gam::judge`, but hidden in those places.
  Verdict judge(const Eigen::Isometry3f& pose, const Surfel& surfel, float leeway = 1) const;

 private:
  static constexpr int kCell = 6;
  const DepthFrame& frame_;
  Plane<uint8_t> taken_;
};

/// From -2 to 1, on the first `count` points of each kind.
float rough_score(const DepthFrame& frame, const Eigen::Isometry3f& pose, const Body& body,
                  size_t count, float leeway, const Cover* cover = nullptr);

/// The surfels should lie on the measured surface, and the contours on edges of the image.
class SurfaceCue : public Cue {
 public:
  /// A back that was never taught is taken to lie at the front, which holds a rough fit in place.
  /// With `any_thickness` it only tells the direction, which is exact.
  SurfaceCue(const DepthFrame& frame, const Body& body, size_t count, float leeway,
             bool any_thickness)
      : frame_(frame), body_(body), count_(count), leeway_(leeway), any_thickness_(any_thickness) {}

  void linearise(const Pose& camera_from_object, NormalEquations& sum) const override;

 private:
  const DepthFrame& frame_;
  const Body& body_;
  size_t count_;
  float leeway_;
  bool any_thickness_;
};

}  // namespace gam
