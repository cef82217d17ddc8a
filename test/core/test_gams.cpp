#include <gtest/gtest.h>

#include <set>

#include "base/workers.hpp"
#include "gam/configuration.hpp"
#include "gam/group.hpp"
#include "gam/scorer.hpp"
#include "gam/two_view.hpp"
#include "scenes.hpp"

namespace gam::test {
namespace {

Match random_match(std::mt19937& random) {
  const auto point = [&] { return Vec2{uniform(random, 0, 300), uniform(random, 0, 300)}; };
  const float angle = uniform(random, 0, 6), scale = uniform(random, 0.5f, 2),
              c = scale * std::cos(angle), s = scale * std::sin(angle);
  return {0, {point(), point(), matrix(c, -s, 0.8f * s, 0.8f * c)}, uniform(random, 3, 9), 1, 1};
}

/// Equation 1, point by point.
float one_way(const Match& r, const Match& q) {
  float sum = 0;
  for (const Vec2& offset : {Vec2(0, 0), Vec2(q.radius, 0), Vec2(0, q.radius)}) {
    const Vec2 first = q.map.from + offset, second = q.map(first);
    sum += (r.map(first) - second).norm() + (r.map.inverse()(second) - first).norm();
  }
  return sum / 6;
}

/// Section 2.2, sentence by sentence.
std::vector<std::vector<int>> slow_group(const Matches& matches, float threshold) {
  std::set<int> left;
  for (size_t i = 0; i < matches.size(); ++i) left.insert(int(i));
  std::vector<std::vector<int>> gams;
  while (!left.empty()) {
    auto& gam = gams.emplace_back();
    for (int next = *left.begin(); next >= 0;) {
      gam.push_back(next), left.erase(next);
      next = -1;
      float nearest = INFINITY;
      for (int candidate : left) {
        float distance = 0, weights = 0, dissimilarity = 0;
        for (int member : gam) {
          const float apart = (matches[member].map.from - matches[candidate].map.from).norm();
          distance += apart, weights += 1 / (square(apart) + 1);
          dissimilarity +=
              affine_dissimilarity(matches[member], matches[candidate]) / (square(apart) + 1);
        }
        if (dissimilarity / weights < threshold && distance < nearest)
          nearest = distance, next = candidate;
      }
    }
  }
  return gams;
}

TEST(Grouping, DissimilarityIsThePapers) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Match a = random_match(random), b = random_match(random);
    EXPECT_NEAR(affine_dissimilarity(a, b), (one_way(a, b) + one_way(b, a)) / 2, 1e-2);
  }
}

TEST(Grouping, IsThePapersAlgorithm) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 5; ++trial) {
    Matches matches = flatten<Match>({grid_matches(0, {0, 0}, 4, random_match(random).map),
                                      grid_matches(0, {90, 20}, 3, random_match(random).map)});
    for (Match& match : matches)
      match.map =
          match.map.at(match.map.from + Vec2{uniform(random, -3, 3), uniform(random, -3, 3)});
    for (int i = 0; i < 25; ++i) matches.push_back(random_match(random));
    const auto gams = group(matches, 15);
    EXPECT_EQ(gams, slow_group(matches, 15));
    EXPECT_EQ(gams[0].size(), 16u);
  }
}

TEST(Grouping, IsThePapersAlgorithmOnManyCopies) {
  std::mt19937 random(3);
  Matches matches;
  for (int copy = 0; copy < 25; ++copy) {
    const LocalMap map{{0, 0}, 45 * Vec2(copy % 5, copy / 5), matrix(1, 0.1f, -0.1f, 1)};
    for (Match match : grid_matches(0, {0, 0}, 3, map)) {
      match.map = map.at(match.map.from + Vec2{uniform(random, -3, 3), uniform(random, -3, 3)});
      matches.push_back(match);
    }
  }
  const auto gams = group(matches, 10);
  EXPECT_EQ(gams, slow_group(matches, 10));
  EXPECT_EQ(gams.size(), 25u);
}

float compatibility_of(const ViewGraph& graph, const Matches& a, const Matches& b) {
  return compatibility(graph, build_gams(graph, a, 600).at(0), build_gams(graph, b, 600).at(0));
}

TEST(Compatibility, SidednessSurvivesAnAffineMapAndNotAMirror) {
  const LocalMap map{{0, 0}, {40, 30}, matrix(1.4f, 0.5f, -0.2f, 0.7f)};
  auto a = spread_of(grid_matches(0, {0, 0}, 3, map), 9),
       b = spread_of(grid_matches(0, {55, 13}, 3, map), 9);
  EXPECT_EQ(sidedness(a, b), 1);
  for (auto* side : {&a, &b}) {
    for (LocalMap& region : *side) region.to.x() *= -1;
  }
  EXPECT_EQ(sidedness(a, b), 0);
}

TEST(Compatibility, TracksCarryAGamToAnotherViewAlsoTransitively) {
  // Views 1 and 2 show view 0 shifted, and are linked only through its tracks.
  std::vector<TrackRegion> tracks;
  for (int i = 0; i < 225; ++i) {
    for (int view = 0; view < 3; ++view)
      tracks.push_back(
          {i,
           view,
           {Vec2(5 + 10 * (i % 15) + 20 * view, 5 + 10 * (i / 15)), 5 * Mat2::Identity()}});
  }
  const auto graph = graph_of(3, 200, tracks);
  const auto seen = [](int view, float x) {
    return LocalMap{{20.f * view, 0}, {x, 50}, Mat2::Identity()};
  };
  const Matches left = grid_matches(1, {30, 20}, 5, seen(1, 100));
  const auto moved = transfer(*graph, {left[7].map}, 1, 2);
  ASSERT_EQ(moved.size(), 1u);
  EXPECT_LT((moved[0].from - left[7].map.from - Vec2(20, 0)).norm() +
                (moved[0].to - left[7].map.to).norm(),
            1e-3);
  EXPECT_GT(compatibility_of(*graph, left, grid_matches(2, {120, 60}, 5, seen(2, 100))), 0.9f);
  // The right half of a second copy keeps every triple's side, but not the distance.
  EXPECT_LT(compatibility_of(*graph, left, grid_matches(2, {120, 60}, 5, seen(2, 300))), -0.9f);
}

TEST(Configuration, BothSearchesFindTheMaximumOfEquationTwo) {
  std::mt19937 random(3);
  for (int n = 1; n <= 11; ++n) {
    Eigen::VectorXf sizes(n);
    Eigen::MatrixXf pairs(n, n);
    for (int i = 0; i < n; ++i) {
      sizes[i] = uniform(random, 1, 60);
      for (int j = 0; j <= i; ++j) pairs(i, j) = pairs(j, i) = uniform(random, -1, 1);
    }
    double best = 0;
    for (int chosen = 0; chosen < 1 << n; ++chosen) {
      double total = 0;
      for (int p = 0; p < n; ++p) {
        for (int q = 0; q < n; ++q)
          total += (chosen >> p & chosen >> q & 1) * (p == q ? 1 : pairs(p, q)) * sizes[q];
      }
      best = std::max(best, total);
    }
    const ConfigurationScore score(sizes, pairs);
    EXPECT_NEAR(score(score.maximise_exactly()), best, 1e-2);
    EXPECT_NEAR(score(score.maximise_genetically(1)), best, 1e-2);
  }
}

TEST(Scorer, CopiesAreInstancesAndHalvesAreOne) {
  const auto graph = graph_of(1, 100);
  const auto at = [](float x) { return LocalMap{{0, 0}, {x, 20}, Mat2::Identity()}; };
  const Matches matches =
      flatten<Match>({grid_matches(0, {5, 5}, 10, at(10)), grid_matches(0, {5, 5}, 4, at(110)),
                      grid_matches(0, {65, 65}, 4, at(110))});
  const auto instances = score({{graph, matches}}, 300, 200).instances;
  ASSERT_EQ(instances.size(), 2u);
  EXPECT_TRUE(instances[0].accepted && instances[1].accepted);
  EXPECT_NEAR(instances[1].centre.x() - instances[0].centre.x(), 100, 1);
}

TEST(Scorer, RandomMatchesGiveNothingAndNoGeometry) {
  std::mt19937 random(4);
  Matches matches(300);
  for (Match& match : matches) match = random_match(random);
  for (const Instance& instance : score({{graph_of(1, 200), matches}}, 250, 250).instances)
    EXPECT_FALSE(instance.accepted);
  EXPECT_TRUE(filter_two_views(matches, {7, 3}).fundamental.isZero());
}

}  // namespace
}  // namespace gam::test
