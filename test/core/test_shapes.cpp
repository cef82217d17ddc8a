#include <gtest/gtest.h>

#include "fit/point_cues.hpp"
#include "scenes.hpp"
#include "shape/search.hpp"

namespace gam::test {
namespace {

EdgeImage edges_of(const Plane<uint8_t>& image) {
  Workers workers(2);
  EdgeImage edges;
  edges.build(ref(image), workers);
  return edges;
}

TEST(Shapes, SimilarityIsTheMeanDotProductAlsoAtTheBorder) {
  const EdgeImage image = edges_of(Waves(1).image(70, 50));
  EdgePoints points = find_edges(image, 0, 0, 20);
  points.resize(40);
  for (EdgePoint& point : points) point.position -= Vec2(60, 3);
  Similarity similarity(image[0], points, Polarity::kUse, 0.05f);
  std::vector<Peak> peaks;
  similarity.turn_to(rotation(0.3f));
  similarity.scan({-10, -10}, {100, 100}, peaks);
  ASSERT_GT(peaks.size(), 20u);
  const Mat2 turn = rotation(0.3f);
  for (const Peak& peak : peaks) {
    float sum = 0;
    for (const EdgePoint& point : points) {
      const Vec2 at = peak.position + (turn * point.position).array().round().matrix();
      if (!image[0].channels[0].contains(at)) continue;
      sum += (turn * point.normal).dot(image[0].direction(int(at.x()), int(at.y())));
    }
    ASSERT_NEAR(peak.score, sum / 40, 0.01f);
  }
}

TEST(Shapes, AreFoundToAFractionOfAPixelOnAnyNumberOfThreads) {
  const EdgeImage taught = edges_of(Waves(2).image(70, 70));
  const ShapeModel shape(find_edges(taught, 0, 0, 20), taught, taught);
  std::mt19937 random(1);
  for (int threads : {1, 3, 2}) {
    Workers workers(threads);
    const Vec2 position{uniform(random, 45, 85), uniform(random, 45, 55)};
    const float angle = uniform(random, -3, 3);
    const EdgeImage image =
        edges_of(Waves(2).image(131, 101, {shape.edges()->reference, position, rotation(angle)}));
    const auto fits = find_shape(shape, image, {}, {0.8f}, workers);
    ASSERT_FALSE(fits.empty());
    EXPECT_LT((fits[0].position() - position).norm(), 0.05f);
    EXPECT_NEAR(angle_of(fits[0].linear()), angle, 0.002f);
  }
}

TEST(Pose, RefinementReachesTheTruthDespiteOutliers) {
  std::mt19937 random(2);
  const Eigen::Isometry3d truth =
      Eigen::Translation3d(0.1, -0.05, 0.6) * Eigen::AngleAxisd(0.7, Eigen::Vector3d(1, 2, 2) / 3);
  Points3 points(60, 3);
  Rays rays(60, 2);
  Eigen::VectorXd depths(60);
  for (int i = 0; i < points.rows(); ++i) {
    const Eigen::Vector3d point{uniform(random, -0.1f, 0.1f), uniform(random, -0.1f, 0.1f),
                                uniform(random, -0.1f, 0.1f)},
        moved = truth * point;
    points.row(i) = point;
    rays.row(i) << moved.x() / moved.z() + (i % 6 ? 0 : 0.1), moved.y() / moved.z();
    depths[i] = moved.z() + (i % 7 ? 0 : 0.2);
  }
  const Eigen::Isometry3d start = truth * Eigen::Translation3d(0.005, 0, 0.01) *
                                  Eigen::AngleAxisd(0.05, Eigen::Vector3d::UnitX());
  const RegionCue regions(points, rays, Eigen::VectorXd::Ones(60), 1e-3);
  const DepthCue depth(points, depths, 2e-3);
  EXPECT_LT(
      (fit_pose({&regions, &depth}, start).camera_from_object.matrix() - truth.matrix()).norm(),
      1e-3);
}

}  // namespace
}  // namespace gam::test
