#include "gam/group.hpp"

#include <numeric>

namespace gam {
namespace {

/// Sparse neighbours may disagree by this share of their distance.
constexpr float kNearShare = 0.5f;

/// Matches as columns of numbers, so that one match is compared with many in vector code.
enum Field { kFromX, kFromY, kToX, kToY, kForward, kBackward = 8, kRadius = 12, kFields };
using Table = Eigen::Array<float, Eigen::Dynamic, kFields>;
using Row = Eigen::Array<float, 1, kFields>;

Row row_of(const Match& match) {
  const Mat2 &f = match.map.linear, b = f.inverse();
  return (Row() << match.map.from.x(), match.map.from.y(), match.map.to.x(), match.map.to.y(),
          f(0, 0), f(0, 1), f(1, 0), f(1, 1), b(0, 0), b(0, 1), b(1, 0), b(1, 1), match.radius)
      .finished();
}

/// Sum of the six errors that the map of `r` makes on the points of `q`.
template <typename R, typename Q>
inline float misplacement(const R& r, const Q& q) {
  const float dx = q(kFromX) - r(kFromX), dy = q(kFromY) - r(kFromY);
  const auto both_ways = [&](float x, float y) {
    const float back_x = r(kBackward) * x + r(kBackward + 1) * y;
    const float back_y = r(kBackward + 2) * x + r(kBackward + 3) * y;
    return std::sqrt(x * x + y * y) + std::sqrt(back_x * back_x + back_y * back_y);
  };
  const float x = r(kToX) + r(kForward) * dx + r(kForward + 1) * dy - q(kToX);
  const float y = r(kToY) + r(kForward + 2) * dx + r(kForward + 3) * dy - q(kToY);
  const auto change = [&](int k) { return q(kRadius) * (r(kForward + k) - q(kForward + k)); };
  return both_ways(x, y) + both_ways(x + change(0), y + change(2)) +
         both_ways(x + change(1), y + change(3));
}

template <typename A, typename B>
inline float dissimilarity(const A& a, const B& b) {
  return (misplacement(a, b) + misplacement(b, a)) / 12;
}

/// Adds a new member's terms to the running sums of the first `count` matches of the table.
void accumulate(const Row member, const float* __restrict table, int stride, int count,
                float* __restrict distances, float* __restrict weights, float* __restrict sums) {
  for (int i = 0; i < count; ++i) {
    const auto other = [&](int field) { return table[field * stride + i]; };
    const float apart =
        square(other(kFromX) - member(kFromX)) + square(other(kFromY) - member(kFromY));
    const float weight = 1 / (apart + 1);
    distances[i] += std::sqrt(apart);
    weights[i] += weight;
    sums[i] += weight * dissimilarity(member, other);
  }
}

}  // namespace

float affine_dissimilarity(const Match& a, const Match& b) {
  return dissimilarity(row_of(a), row_of(b));
}

std::vector<std::vector<int>> group(const Matches& matches, float threshold) {
  const int size = int(matches.size());
  Table table(size, kFields);
  for (int i = 0; i < size; ++i) table.row(i) = row_of(matches[i]);
  std::vector<int> ids(size);
  std::iota(ids.begin(), ids.end(), 0);
  Eigen::ArrayX3f running(size, 3);  // Distance, weight, weighted dissimilarity.

  std::vector<std::vector<int>> gams;
  for (int left = size; left > 0;) {
    gams.emplace_back();
    running.topRows(left) = 0;
    for (int next = int(std::min_element(&ids[0], &ids[0] + left) - &ids[0]); next >= 0;) {
      const Row member = table.row(next);
      gams.back().push_back(ids[next]);
      --left;
      table.row(next) = table.row(left), running.row(next) = running.row(left),
      ids[next] = ids[left];
      accumulate(member, table.data(), size, left, &running(0, 0), &running(0, 1), &running(0, 2));
      next = -1;
      float nearest = INFINITY;
      for (int i = 0; i < left; ++i) {
        if (running(i, 0) < nearest && running(i, 2) < threshold * running(i, 1)) {
          nearest = running(i, 0), next = i;
        }
      }
    }
  }
  return gams;
}

std::vector<std::vector<int>> group_sparse(const Matches& matches, float threshold, float reach) {
  const int size = int(matches.size());
  std::vector<int> order(size), root(size);
  std::iota(order.begin(), order.end(), 0), std::iota(root.begin(), root.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return matches[a].map.from.x() < matches[b].map.from.x(); });
  Table table(size, kFields);
  for (int i = 0; i < size; ++i) table.row(i) = row_of(matches[order[i]]);
  const auto find = [&](int i) {
    while (root[i] != i) i = root[i] = root[root[i]];
    return i;
  };

  Eigen::ArrayXf rough(size);
  for (int i = 0, end = 0; i < size; ++i) {
    const Row r = table.row(i);
    while (end < size && table(end, kFromX) <= r(kFromX) + reach) ++end;
    const auto later = table.middleRows(i + 1, end - i - 1);
    const auto dx = later.col(kFromX) - r(kFromX), dy = later.col(kFromY) - r(kFromY);
    rough.head(later.rows()) =
        (r(kToX) + r(kForward) * dx + r(kForward + 1) * dy - later.col(kToX)).square() +
        (r(kToY) + r(kForward + 2) * dx + r(kForward + 3) * dy - later.col(kToY)).square();
    for (int k = 0; k < later.rows(); ++k) {
      if (rough[k] > square(3 * threshold) || find(i) == find(i + 1 + k)) continue;
      // Two keypoints at one place, which differ only in direction, do not vouch for each other.
      const float apart = square(dx(k)) + square(dy(k));
      const Row other = later.row(k);
      const float limit = std::min(threshold, kNearShare * std::sqrt(apart));
      if (apart < square(reach) && dissimilarity(r, other) < limit) root[find(i + 1 + k)] = find(i);
    }
  }
  std::vector<std::vector<int>> gams(size);
  for (int i = 0; i < size; ++i) gams[find(i)].push_back(order[i]);
  gams.erase(std::remove_if(gams.begin(), gams.end(), [](const auto& gam) { return gam.empty(); }),
             gams.end());
  return gams;
}

}  // namespace gam
