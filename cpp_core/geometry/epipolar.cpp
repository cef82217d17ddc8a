#include "geometry/epipolar.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>

namespace gam {
namespace {

using Vec9 = Eigen::Matrix<double, 9, 1>;
using Mat9 = Eigen::Matrix<double, 9, 9>;

/// The eigenvector of the smallest eigenvalue, by inverse iteration, as a row-major matrix.
Eigen::Matrix3d null_vector(const Mat9& moments) {
  const Eigen::LLT<Mat9> solver(moments + (1e-12 * moments.trace() + 1e-30) * Mat9::Identity());
  Vec9 vector = Vec9::LinSpaced(9, 1, 2);
  for (int i = 0; i < 8; ++i) vector = solver.solve(vector).normalized();
  return Eigen::Matrix3d::Map(vector.data()).transpose();
}

}  // namespace

PointPairs::PointPairs(const Matches& matches)
    : x_(matches.size()), y_(matches.size()), u_(matches.size()), v_(matches.size()) {
  for (size_t i = 0; i < matches.size(); ++i) {
    const LocalMap& map = matches[i].map;
    x_[i] = map.from.x(), y_[i] = map.from.y(), u_[i] = map.to.x(), v_[i] = map.to.y();
  }
  first_centre_ = {x_.mean(), y_.mean()}, second_centre_ = {u_.mean(), v_.mean()};
  x_ -= first_centre_.x(), y_ -= first_centre_.y(), u_ -= second_centre_.x(),
      v_ -= second_centre_.y();
  unit_ = std::sqrt((x_.square() + y_.square() + u_.square() + v_.square()).mean() / 4) + 1;
  x_ /= unit_, y_ /= unit_, u_ /= unit_, v_ /= unit_;
}

PointPairs::Matrix PointPairs::fit_homography(const std::vector<int>& ids) const {
  Mat9 moments = Mat9::Zero();
  for (int i : ids) {
    const Eigen::Vector3d p = first(i), zero = Eigen::Vector3d::Zero();
    const Vec9 a = (Vec9() << p, zero, -u_[i] * p).finished(),
               b = (Vec9() << zero, p, -v_[i] * p).finished();
    moments.noalias() += a * a.transpose();
    moments.noalias() += b * b.transpose();
  }
  return null_vector(moments);
}

PointPairs::Matrix PointPairs::fit_fundamental(const std::vector<int>& ids, const Matrix* earlier,
                                               float threshold) const {
  Mat9 moments = Mat9::Zero();
  for (int i : ids) {
    const Eigen::Vector3d p = first(i), q = second(i);
    Vec9 row = (Vec9() << q.x() * p, q.y() * p, p).finished();
    if (earlier) {
      const Eigen::Vector3d line = *earlier * p, back = earlier->transpose() * q;
      const double slope = (line.head<2>().squaredNorm() + back.head<2>().squaredNorm()) / 2;
      row /= std::sqrt(slope + std::pow(q.dot(line) * 2 * unit_ / threshold, 2) + 1e-12);
    }
    moments.noalias() += row * row.transpose();
  }
  const Matrix full = null_vector(moments);
  Eigen::SelfAdjointEigenSolver<Matrix> solver;
  const Eigen::Vector3d epipole =
      solver.computeDirect(full.transpose() * full).eigenvectors().col(0);
  return full - full * epipole * epipole.transpose();
}

PointPairs::Matrix PointPairs::fundamental_from_parallax(const Matrix& homography, int a,
                                                         int b) const {
  const Eigen::Vector3d epipole =
      (homography * first(a)).cross(second(a)).cross((homography * first(b)).cross(second(b)));
  return homography.colwise().cross(epipole).normalized();
}

Eigen::ArrayXf PointPairs::epipolar_errors(const Matrix& fundamental) const {
  const Eigen::Matrix3f f = fundamental.cast<float>();
  const auto a = f(0, 0) * x_ + f(0, 1) * y_ + f(0, 2), b = f(1, 0) * x_ + f(1, 1) * y_ + f(1, 2);
  const auto c = f(2, 0) * x_ + f(2, 1) * y_ + f(2, 2);
  const auto d = f(0, 0) * u_ + f(1, 0) * v_ + f(2, 0), e = f(0, 1) * u_ + f(1, 1) * v_ + f(2, 1);
  return square(unit_) / 2 * (a * u_ + b * v_ + c).square() *
         ((a.square() + b.square()).inverse() + (d.square() + e.square()).inverse());
}

Eigen::ArrayXf PointPairs::transfer_errors(const Matrix& homography) const {
  const Eigen::Matrix3f h = homography.cast<float>();
  const Eigen::ArrayXf w = (h(2, 0) * x_ + h(2, 1) * y_ + h(2, 2)).inverse();
  return square(unit_) * (((h(0, 0) * x_ + h(0, 1) * y_ + h(0, 2)) * w - u_).square() +
                          ((h(1, 0) * x_ + h(1, 1) * y_ + h(1, 2)) * w - v_).square());
}

PointPairs::Matrix PointPairs::scaling(const Vec2& centre) const {
  return (Matrix() << 1, 0, -centre.x(), 0, 1, -centre.y(), 0, 0, unit_).finished();
}

PointPairs::Matrix PointPairs::fundamental_in_pixels(const Matrix& fundamental) const {
  return (scaling(second_centre_).transpose() * fundamental * scaling(first_centre_)).normalized();
}

PointPairs::Matrix PointPairs::homography_in_pixels(const Matrix& homography) const {
  return (scaling(second_centre_).inverse() * homography * scaling(first_centre_)).normalized();
}

}  // namespace gam
