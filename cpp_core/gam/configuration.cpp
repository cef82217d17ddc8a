#include "gam/configuration.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>
#include <vector>

namespace gam {
namespace {

constexpr int kExactUpTo = 12;
constexpr int kMaxGenerations = 8;

constexpr Configuration bit(int i) { return Configuration{1} << i; }

}  // namespace

ConfigurationScore::ConfigurationScore(const Eigen::VectorXf& sizes,
                                       const Eigen::MatrixXf& compatibilities)
    : sizes_(sizes.cast<double>()) {
  if (sizes.size() > kMaxGams || compatibilities.rows() != sizes.size() ||
      compatibilities.cols() != sizes.size() || !sizes.allFinite() ||
      !compatibilities.allFinite()) {
    throw std::invalid_argument("expected up to 64 finite sizes and a square matrix to match");
  }
  const Eigen::MatrixXd one_way = compatibilities.cast<double>() * sizes_.asDiagonal();
  pairs_ = one_way + one_way.transpose();
  pairs_.diagonal().setZero();
}

double ConfigurationScore::operator()(Configuration chosen) const {
  double score = 0;
  for (Configuration rest = chosen; rest;) {
    const int i = __builtin_ctzll(rest);
    rest &= rest - 1;
    score += sizes_[i];
    for (Configuration more = rest; more; more &= more - 1)
      score += pairs_(__builtin_ctzll(more), i);
  }
  return score;
}

Configuration ConfigurationScore::maximise() const {
  return sizes_.size() <= kExactUpTo ? maximise_exactly() : maximise_genetically(1);
}

Configuration ConfigurationScore::maximise_exactly() const {
  if (sizes_.size() > 24) throw std::invalid_argument("exact search is limited to 24 GAMs");
  Eigen::VectorXd gains = sizes_;  // What each GAM adds to the others that are chosen.
  Configuration chosen = 0, best = 0;
  double score = 0, best_score = 0;
  for (Configuration step = 1; step < bit(int(sizes_.size())); ++step) {
    const int i = __builtin_ctzll(step);
    chosen ^= bit(i);
    const double sign = chosen & bit(i) ? 1 : -1;
    score += sign * gains[i];
    gains += sign * pairs_.col(i);
    if (score > best_score) best_score = score, best = chosen;
  }
  return best;
}

Configuration ConfigurationScore::climb(Configuration chosen) const {
  Eigen::VectorXd gains = sizes_, signs = Eigen::VectorXd::Ones(sizes_.size());
  for (int i = 0; i < sizes_.size(); ++i) {
    if (chosen & bit(i)) gains += pairs_.col(i), signs[i] = -1;
  }
  // The bound only matters if rounding makes two flips undo each other.
  for (int flips = 0, i = 0; flips < 4 * kMaxGams && gains.cwiseProduct(signs).maxCoeff(&i) > 1e-9;
       ++flips) {
    gains += signs[i] * pairs_.col(i);
    signs[i] = -signs[i];
    chosen ^= bit(i);
  }
  return chosen;
}

Configuration ConfigurationScore::maximise_genetically(uint32_t seed) const {
  const int n = int(sizes_.size());
  if (n == 0) return 0;
  const Configuration all = ~Configuration{0} >> (kMaxGams - n);
  const size_t parents = size_t(std::ceil(std::sqrt(2. * n)));
  std::mt19937_64 random(seed);
  std::vector<std::pair<double, Configuration>> population;
  const auto add = [&](Configuration individual) {
    individual = climb(individual & all);
    population.emplace_back((*this)(individual), individual);
  };
  // Each GAM founds an individual, so that no instance is missed; the rest are random.
  for (int i = 0; i < n; ++i) add(bit(i));
  while (population.size() < parents * parents) add(random());

  Configuration best = 0;
  for (int generation = 0;; ++generation) {
    std::sort(population.begin(), population.end(), std::greater<>());
    population.erase(std::unique(population.begin(), population.end()), population.end());
    population.resize(std::min(parents, population.size()));
    if (generation == kMaxGenerations || (generation && population[0].second == best)) {
      return population[0].second;
    }
    best = population[0].second;
    for (size_t a = 0, count = population.size(); a < count; ++a) {
      for (size_t b = 0; b < count; ++b) {
        const Configuration mother = population[a].second, father = population[b].second;
        const Configuration child = (mother & father) | ((mother ^ father) & random());
        Configuration mutation = all;
        for (int i = 0; i < 3; ++i) mutation &= random();  // One bit in eight.
        add(child ^ mutation);
      }
    }
  }
}

}  // namespace gam
