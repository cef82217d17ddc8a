// A plain wedge before a pattern, at a pose that is known exactly.
#include <gtest/gtest.h>

#include "outline/finder.hpp"
#include "scenes.hpp"
#include "simd/dispatch.hpp"

namespace gam::test {
namespace {

constexpr int kWidth = 163, kHeight = 121;
const Pinhole kCamera{Vec2(200, 200), Vec2(81, 60)};

Tone red() { return tone_of(30, 30, 200); }

Mesh wedge() {
  Mesh mesh;
  mesh.vertices = {{-0.05f, -0.03f, -0.02f},
                   {0.06f, -0.02f, -0.02f},
                   {-0.03f, 0.04f, -0.02f},
                   {-0.02f, -0.02f, 0.04f}};
  mesh.faces = {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}};
  return mesh;
}

struct Picture {
  std::vector<uint8_t> bgr;
  Plane<float> depth;
  Plane<uint8_t> mask{kWidth, kHeight};

  explicit Picture(const Pose& pose) {
    Raster raster{{kWidth, kHeight}, {}};
    rasterise(wedge(), pose.cast<float>(), kCamera, raster);
    depth = raster.depth;
    const auto pattern = Waves(3).image(kWidth, kHeight);
    for (size_t i = 0; i < depth.pixels.size(); ++i) {
      const bool hit = depth.pixels[i] > 0;
      const uint8_t grey = pattern.pixels[i], other = hit ? 30 : grey;
      bgr.insert(bgr.end(), {other, other, hit ? uint8_t(200) : grey});
      mask.pixels[i] = hit ? 255 : 0;
      depth.pixels[i] = hit ? depth.pixels[i] : 0.6f;
    }
  }

  ImageRef image() const { return {bgr.data(), kWidth, kHeight, 3}; }
};

Pose pose_at(double x, double angle) {
  Pose pose(Eigen::AngleAxisd(angle, Eigen::Vector3d(0.2, 0.3, 1).normalized()));
  pose.translation() << x, 0.01, 0.4;
  return pose;
}

SharedOutlines coloured(std::shared_ptr<OutlineModel> model) {
  model->colours = model->greys = ColourHistogram(std::vector<Tone>(100, red()), 1);
  model->colour_prior = 0.5f;
  return model;
}

SharedOutlines of_mesh() {
  std::mt19937 random(1);
  const Mesh mesh = wedge();
  std::vector<SurfacePoint> samples;
  for (int i = 0; i < 2000; ++i) {
    const auto& face = mesh.faces[i % 4];
    const Vec3 corner = mesh.vertices[face[0]], u = mesh.vertices[face[1]] - corner,
               v = mesh.vertices[face[2]] - corner;
    const float reach = std::sqrt(uniform(random, 0, 1)), share = uniform(random, 0, 1);
    samples.push_back(
        {corner + reach * (share * u + (1 - share) * v), u.cross(v).normalized(), red()});
  }
  Workers workers(2);
  return coloured(std::make_shared<OutlineModel>(mesh, samples, sphere_directions(30), workers));
}

std::vector<OutlineFit> search(const SharedOutlines& model, const Picture& picture, bool with_depth,
                               int threads) {
  Ranking ranking = Ranking::Zero();
  ranking.col(offsetof(Measures, colour_rim) / sizeof(float)).setOnes();
  ranking.col(offsetof(Measures, edge) / sizeof(float)).setOnes();
  OutlineFinder finder(threads, {});
  finder.load(picture.image(), with_depth ? picture.depth.pixels.data() : nullptr, kCamera);
  Stats stats;
  return finder.search({{model, ranking, {Vec2(0, 0), Vec2(kWidth, kHeight)}, 0.3f, {}}}, stats)[0];
}

TEST(Outlines, EveryVariantFitsAMeshToItsTruePose) {
  const auto model = of_mesh();
  const Pose truth = pose_at(0.02, 0.5);
  const Picture picture(truth);
  for (const std::string& variant : kernel_variants()) {
    select_kernels(variant);
    OutlineFinder finder(1, {});
    finder.load(picture.image(), picture.depth.pixels.data(), kCamera);
    const Pose pose = finder.fit({{model, {pose_at(0.025, 0.58), 0}}})[0].fitted.state.pose;
    EXPECT_LT((pose.translation() - truth.translation()).norm(), 0.002) << variant;
    EXPECT_LT(Eigen::AngleAxisd(pose.linear() * truth.linear().transpose()).angle(), 0.04);
  }
}

TEST(Outlines, TheSearchFindsTheMeshAlikeOnAnyNumberOfThreads) {
  const auto model = of_mesh();
  const Pose truth = pose_at(-0.05, 2.2);
  for (const bool with_depth : {false, true}) {
    const auto one = search(model, Picture(truth), with_depth, 1),
               three = search(model, Picture(truth), with_depth, 3);
    ASSERT_EQ(one.size(), three.size());
    double nearest = 1;
    for (size_t i = 0; i < one.size(); ++i) {
      const Pose& pose = one[i].fitted.state.pose;
      EXPECT_EQ(pose.matrix(), three[i].fitted.state.pose.matrix());
      nearest = std::min(nearest, (pose.translation() - truth.translation()).norm());
    }
    EXPECT_LT(nearest, 0.02);
  }
}

TEST(Outlines, APhotoIsFoundTurnedAndCutOffByTheFrame) {
  const Picture taught(pose_at(0, 0)), seen(pose_at(0.12, 0.3));
  Vec2 centre, truth;
  const auto model = coloured(std::make_shared<OutlineModel>(
      std::vector{view_of_photo(taught.image(), taught.mask, centre)}, std::vector{true}));
  view_of_photo(seen.image(), seen.mask, truth);
  const auto fits = search(model, seen, false, 2);
  ASSERT_FALSE(fits.empty());
  const Vec2 ray = fits[0].fitted.state.pose.translation().head<2>().cast<float>();
  EXPECT_LT((ray - kCamera.ray(truth).head<2>()).norm() * 200, 5);
}

}  // namespace
}  // namespace gam::test
