#include "gam/group.hpp"

#include <Eigen/Geometry>
#include <numeric>
#include <utility>

namespace gam {
namespace {

/// Sparse neighbours may disagree by this share of their distance.
constexpr float kNearShare = 0.5f;

/// A match that a map misplaces by so many thresholds is too dissimilar from it.
constexpr float kMostMisplaced = 4;
/// The factor by which the place of a GAM is widened, so that few members widen it again.
constexpr float kSlack = 1.15f;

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
  Eigen::ArrayX3f running =
      Eigen::ArrayX3f::Zero(size, 3);  // Distance, weight, weighted dissimilarity.

  Eigen::AlignedBox2f extent;
  for (const Match& match : matches) extent.extend(match.map.from);
  const auto exchange = [&](int a, int b) {
    table.row(a).swap(table.row(b)), running.row(a).swap(running.row(b));
    std::swap(ids[a], ids[b]);
  };

  // Only the first `near` of those that are `left` lie where a member could put a piece of the
  // view. The others are not compared, or many copies would take quadratic time.
  std::vector<std::vector<int>> gams;
  for (int left = size; left > 0;) {
    gams.emplace_back();
    std::vector<Row> members;
    Eigen::AlignedBox2f place;
    int next = int(std::min_element(&ids[0], &ids[0] + left) - &ids[0]), near = 1;
    for (exchange(0, std::exchange(next, 0)); next >= 0;) {
      members.push_back(table.row(next));
      gams.back().push_back(ids[next]);
      exchange(next, --near), exchange(near, --left);
      const auto compare = [&](const Row& member, int first, int end) {
        if (first < end)
          accumulate(member, &table(first, 0), size, end - first, &running(first, 0),
                     &running(first, 1), &running(first, 2));
      };
      compare(members.back(), 0, near);
      const LocalMap& map = matches[gams.back().back()].map;
      const Vec2 middle = map(extent.center()),
                 half = (map.linear.cwiseAbs() * extent.sizes() / 2).array() +
                        kMostMisplaced * threshold;
      if (near < left && !place.contains(Eigen::AlignedBox2f(middle - half, middle + half))) {
        place.extend(middle - kSlack * half).extend(middle + kSlack * half);
        const int before = near;
        for (int i = near; i < left; ++i) {
          if (place.contains(Vec2(table(i, kToX), table(i, kToY)))) exchange(i, near++);
        }
        running.middleRows(before, near - before) = 0;
        for (const Row& member : members) compare(member, before, near);
      }
      next = -1;
      float nearest = INFINITY;
      for (int i = 0; i < near; ++i) {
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
