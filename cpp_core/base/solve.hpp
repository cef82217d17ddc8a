// Eigen's solvers take seconds to compile, so each is instantiated once.
#pragma once

#include <Eigen/Core>

namespace gam {

/// For a positive semidefinite matrix.
Eigen::VectorXd solve_symmetric(const Eigen::MatrixXd& matrix, const Eigen::VectorXd& right);

/// The same without the heap, for the steps of a pose.
Eigen::Matrix<double, 6, 1> solve_six(const Eigen::Matrix<double, 6, 6>& matrix,
                                      const Eigen::Matrix<double, 6, 1>& right);

}  // namespace gam
