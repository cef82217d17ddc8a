#include <gtest/gtest.h>

#include "gam/scorer.hpp"
#include "matching/connect.hpp"
#include "matching/matcher.hpp"
#include "scenes.hpp"

namespace gam::test {
namespace {

const LocalMap kMap{{60, 60}, {85, 70}, matrix(0.95f, -0.35f, 0.3f, 0.85f)};

TEST(LazyPyramid, IsTheSameAfterARestAndFromSeveralThreads) {
  const auto image = Waves(1).image(90, 70);
  Workers workers(4);
  Pyramid eager;
  eager.build(ref(image), workers);
  const LazyPyramid lazy(ref(image));
  for (int rests = 0; rests < 4; ++rests) {
    for (int k = 0; k < rests; ++k) lazy.rest();
    workers.each(8, [&](size_t) { EXPECT_EQ(lazy.get()[3].grey.pixels, eager[3].grey.pixels); });
  }
}

TEST(Workers, RunEveryTaskOnceAndPassOnErrors) {
  Workers workers(4);
  for (size_t count : {0, 1, 7, 500}) {
    std::vector<int> calls(count);
    workers.batched(count, [&](size_t i) { ++calls[i]; }, 3);
    EXPECT_EQ(calls, std::vector<int>(count, 1));
  }
  EXPECT_THROW(workers.each(9, [](size_t) { throw std::runtime_error("task"); }),
               std::runtime_error);
}

TEST(Index, FindsMostOfWhatBruteForceFinds) {
  Workers workers(2);
  const auto view = view_of(Waves(1).image(300, 300)),
             turned = view_of(Waves(1).image(120, 120, kMap));
  std::vector<const Descriptor*> all;
  for (size_t i = 0; i < view->features; ++i) all.push_back(view->descriptors + i);
  const std::vector<Feature> queries = features_of(turned->image.get());
  std::atomic<size_t> exact{0};
  DescriptorIndex(all, workers)
      .nearest(queries, 3, workers, [&](size_t i, const auto* found, int count) {
        int least = INT_MAX;
        for (const Descriptor* other : all)
          least = std::min(least, squared_distance(queries[i].descriptor, *other));
        ASSERT_EQ(count, 3);
        EXPECT_LE(found[0].distance, found[1].distance);
        exact += squared_distance(queries[i].descriptor, *all[found[0].id]) == least;
      });
  EXPECT_GT(exact, 0.8 * queries.size());
}

TEST(Refinement, RecoversTheTrueMapFromRoughOnes) {
  const auto view = view_of(Waves(2).image(120, 120)),
             frame = view_of(Waves(2).image(170, 140, kMap));
  std::mt19937 random(2);
  for (int trial = 0; trial < 30; ++trial) {
    const LocalMap truth = kMap.at({uniform(random, 35, 85), uniform(random, 35, 85)});
    LocalMap map = truth;
    map.to += Vec2(uniform(random, -1.2f, 1.2f), uniform(random, -1.2f, 1.2f));
    map.linear(0, 1) += uniform(random, -0.1f, 0.1f);
    EXPECT_GT(ModelPatch(*view, map.from, 1.4f).refine(frame->image.get(), map, {1.5f, 0.3f}, 0),
              0.97f);
    EXPECT_LT((map.to - truth.to).norm(), 0.2f);
    EXPECT_LT((map.linear - truth.linear).norm(), 0.07f);
  }
}

TEST(Matcher, CoversTheObjectAlikeOnAnyNumberOfThreads) {
  const auto model =
      std::make_shared<Model>(Model{{view_of(Waves(3).image(120, 120))}, graph_of(1, 120)});
  const auto stranger =
      std::make_shared<Model>(Model{{view_of(Waves(4).image(120, 120))}, graph_of(1, 120)});
  std::vector<std::vector<float>> weights;
  for (int threads : {1, 3}) {
    Matcher matcher({model, stranger}, threads);
    weights.emplace_back();
    for (int frame = 0; frame < 3; ++frame) {
      LocalMap map = kMap;
      map.to.x() += 6 * frame;
      const FrameMatches found = matcher.match(ref(Waves(3).image(180, 150, map)), true);
      EXPECT_EQ(found.stats.counts.at("views_followed") > 0, frame > 0);
      const FrameScores scores =
          score({{model->graph, found.objects[0]}, {stranger->graph, found.objects[1]}}, 180, 150);
      const Instance& best = scores.instances.at(0);
      EXPECT_TRUE(best.accepted && best.object == 0);
      const Gam& largest = scores.gams[0][best.gams[0]];
      EXPECT_GT(largest.members.size(), 100u);
      for (int member : largest.members) {
        const Match& match = found.objects[0][member];
        EXPECT_LT((map(match.map.from) - match.map.to).norm(), 1.f);
        weights.back().push_back(match.weight);
      }
    }
  }
  EXPECT_EQ(weights[0], weights[1]);
}

TEST(Matcher, TakesAnySizeFromTheSmallestAndRefusesLess) {
  Matcher matcher(
      {std::make_shared<Model>(Model{{view_of(Waves(3).image(64, 64))}, graph_of(1, 64)})}, 2);
  std::mt19937 random(5);
  for (int trial = 0; trial < 25; ++trial) {
    const auto image = Waves(3).image(16 + random() % 70, 16 + random() % 70);
    EXPECT_EQ(matcher.match(ref(image), trial % 2).objects.size(), 1u);
  }
  EXPECT_THROW(matcher.match(ref(Waves(3).image(15, 90)), false), std::invalid_argument);
}

TEST(Connector, MatchesTwoViewsBothWays) {
  const LocalMap map{{60, 60}, {62, 57}, matrix(0.9f, -0.2f, 0.25f, 1)};
  Connector connector(std::make_shared<Model>(Model{{view_of(Waves(6).image(120, 120)),
                                                     view_of(Waves(6).image(120, 120, map))},
                                                    graph_of(2, 120)}),
                      2);
  connector.explore(0, {1}), connector.explore(1, {0});
  const auto matches = connector.consistent_matches();
  for (int target : {0, 1}) {
    EXPECT_GT(matches[target].size(), 80u);
    for (const Match& m : matches[target])
      EXPECT_LT(((target ? map : map.inverse())(m.map.from) - m.map.to).norm(), 1.5f);
  }
}

}  // namespace
}  // namespace gam::test
