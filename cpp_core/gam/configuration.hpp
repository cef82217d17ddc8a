// Sections 5.3 and 5.4: the configuration score and its maximisation.
#pragma once

#include <Eigen/Core>
#include <cstdint>

namespace gam {

/// Bit i says whether GAM i belongs.
using Configuration = uint64_t;
constexpr int kMaxGams = 64;

/// Equation 2: the sum over the chosen GAMs P of Size(P) + the sum over the other chosen GAMs Q
/// of Comp(P, Q) Size(Q).
class ConfigurationScore {
 public:
  ConfigurationScore(const Eigen::VectorXf& sizes, const Eigen::MatrixXf& compatibilities);

  double operator()(Configuration chosen) const;

  /// Exact for few GAMs, genetic for many.
  Configuration maximise() const;

  /// Visits all configurations in Gray-code order, one flip at a time. For up to 24 GAMs.
  Configuration maximise_exactly() const;

  /// The paper's genetic algorithm, with each child climbing to its local optimum.
  Configuration maximise_genetically(uint32_t seed) const;

  /// Flips the best GAM until none helps.
  Configuration climb(Configuration chosen) const;

 private:
  Eigen::VectorXd sizes_;
  Eigen::MatrixXd pairs_;  ///< What two GAMs add together. Symmetric, with a zero diagonal.
};

}  // namespace gam
