// Bodies that hang on each other by hinges and slides.
#pragma once

#include "linkage/body.hpp"

namespace gam {

/// In the object's frame, with all joints at 0. Joint n carries body n + 1 on an earlier one.
struct Link {
  int parent;
  bool turns;
  Eigen::Vector3d point, direction;
  double low, high;  ///< The range that is searched.
};

struct LinkageState {
  Pose camera_from_object = Pose::Identity();
  Eigen::VectorXd positions;
};

struct LinkageFit {
  LinkageState state;
  Eigen::MatrixXd information;        ///< Of the root's shift and turn, and then the joints.
  std::vector<NormalEquations> sums;  ///< Of each body by itself.
};

struct Linkage {
  std::vector<Body> bodies;
  std::vector<Link> links;

  std::vector<Pose> poses(const LinkageState& state) const;
  /// The derivatives of a body's shift and turn by the state.
  Eigen::Matrix<double, 6, Eigen::Dynamic> jacobian(const std::vector<Pose>& poses, int body) const;
};

/// Gauss-Newton on the first `count` points of each body, once for each leeway.
LinkageFit fit_linkage(const DepthFrame& frame, const Linkage& linkage, LinkageState state,
                       const std::vector<float>& leeways, size_t count, bool any_thickness = false);

/// With one body held at its pose, each joint in the tree's order is set where its far side fits
/// best. Also gives the sum of the bodies' scores, by their sizes.
std::pair<LinkageState, float> sweep(const DepthFrame& frame, const Linkage& linkage, int body,
                                     const Pose& pose, Eigen::VectorXd positions);

/// The best few states for which a contour of `body` lies on one of the frame's.
std::vector<LinkageState> search(const DepthFrame& frame, const Linkage& linkage, int body,
                                 const std::vector<Contour>& seen, size_t most);

}  // namespace gam
