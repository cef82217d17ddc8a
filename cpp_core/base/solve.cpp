#include "base/solve.hpp"

#include <Eigen/Cholesky>

namespace gam {

Eigen::VectorXd solve_symmetric(const Eigen::MatrixXd& matrix, const Eigen::VectorXd& right) {
  return matrix.ldlt().solve(right);
}

Eigen::Matrix<double, 6, 1> solve_six(const Eigen::Matrix<double, 6, 6>& matrix,
                                      const Eigen::Matrix<double, 6, 1>& right) {
  return matrix.ldlt().solve(right);
}

}  // namespace gam
