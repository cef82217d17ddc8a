#include "base/match.hpp"

namespace gam {

std::vector<LocalMap> spread_of(const Matches& matches, size_t count) {
  std::vector<float> gap(matches.size(), 1e12f);
  const auto priority = [&](size_t i) { return gap[i] * (1e-4f + square(matches[i].weight)); };
  std::vector<LocalMap> spread;
  while (spread.size() < std::min(count, matches.size())) {
    size_t next = 0;
    for (size_t i = 1; i < matches.size(); ++i) next = priority(i) > priority(next) ? i : next;
    spread.push_back(matches[next].map);
    for (size_t i = 0; i < matches.size(); ++i) {
      gap[i] = std::min(gap[i], (matches[i].map.from - spread.back().from).squaredNorm());
    }
  }
  return spread;
}

}  // namespace gam
