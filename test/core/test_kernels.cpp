// Every variant is held to the scalar one, and that to the definitions.
#include <gtest/gtest.h>

#include <map>

#include "matching/index.hpp"
#include "scenes.hpp"
#include "shape/similarity.hpp"
#include "simd/dispatch.hpp"

namespace gam::test {
namespace {

/// Runs every kernel, on widths that are no multiple of a vector, and lists all outputs.
std::map<std::string, std::vector<float>> outputs(const std::string& variant) {
  select_kernels(variant);
  std::map<std::string, std::vector<float>> out;
  const auto add = [&](const char* name, const auto* values, size_t count) {
    out[name].insert(out[name].end(), values, values + count);
  };
  Workers alone(1);
  const auto image = Waves(1).image(83, 61);
  std::vector<uint8_t> bgr(3 * 83);
  std::copy_n(image.pixels.begin(), bgr.size(), bgr.begin());
  uint16_t grey[83];
  kernels().grey_row(bgr.data(), 83, grey);
  add("grey", grey, 83);

  Pyramid pyramid;
  pyramid.build(ref(image), alone);
  for (int level = 0; level < pyramid.size(); ++level)
    add("blur", pyramid[level].grey.pixels.data(), pyramid[level].grey.pixels.size());
  select_kernels("scalar"), pyramid.build(ref(image), alone), select_kernels(variant);
  for (const Keypoint& k : detect_keypoints(pyramid, 0, 61, alone))
    add("keypoints", k.centre.data(), 2);

  Template model{};
  Patch patch, first{}, second{};
  pyramid.sample({{40.3f, 30.7f}, matrix(1.2f, 0.3f, -0.2f, 1.1f)}, model.value);
  pyramid.sample({{3.f, 58.f}, matrix(1.3f, 0.2f, -0.2f, 1.f)}, patch);
  add("sample", patch.at, kPatchSize);
  for (int i = kPatchSide; i < kPatchSize - kPatchSide; ++i)
    model.weight.at[i] = (i + 1) % kPatchSide > 1;
  const float deviation = kernels().prepare(model);
  add("prepare", &deviation, 1), add("prepare", model.dx.at, kPatchSize);
  float normal[36], mean[6], histogram[kHistogramSize], reduced[kDescriptorSize];
  kernels().normal_matrix(model, normal, mean);
  add("normal", normal, 36), add("normal", mean, 6);
  Projection projection;
  kernels().project(model, patch, projection);
  add("project", &projection.variance, 1), add("project", &projection.value, 1),
      add("project", projection.jacobian, 6);
  GradientMoments moments;
  kernels().gradient_moments(model, patch, moments);
  add("moments", moments.model, 3), add("moments", moments.frame, 3),
      add("moments", moments.cross, 3);
  kernels().polar_gradients(model.value, model.weight, first, second);
  add("polar", first.at, kPatchSize), add("polar", second.at, kPatchSize);
  const std::vector<float> table(image.pixels.begin(), image.pixels.end());
  kernels().histogram(model.value, table.data(), histogram);
  add("histogram", histogram, kHistogramSize);
  std::vector<float> basis(kHistogramSize * kDescriptorSize);
  for (size_t i = 0; i < basis.size(); ++i) basis[i] = table[i % table.size()];
  kernels().compress(histogram, basis.data(), reduced);
  add("compress", reduced, kDescriptorSize);

  uint8_t opponents[81];
  kernels().opponent_row(image.row(3), 27, opponents, opponents + 27, opponents + 54);
  add("opponents", opponents, 81);

  EdgeImage edges;
  edges.build(ref(image), alone);
  for (int x = 0; x < edges[1].width(); ++x)
    add("directions", Vec2(kUnit * edges[1].direction(x, 9)).data(), 2);
  for (const EdgePoint& point : find_edges(edges, 0, 0, 10)) add("edges", point.position.data(), 2);
  select_kernels("scalar"), edges.build(ref(image), alone);
  const EdgePoints points = find_edges(edges, 0, 0, 10);
  select_kernels(variant);
  for (Polarity polarity : {Polarity::kUse, Polarity::kIgnoreGlobal, Polarity::kIgnoreLocal}) {
    Similarity similarity(edges[0], points, polarity, 0.2f);
    std::vector<Peak> peaks;
    similarity.turn_to(Mat2::Identity());
    similarity.scan({0, 0}, {82, 60}, peaks);
    for (const Peak& peak : peaks) add("similarity", &peak.score, 1);
  }
  select_kernels(kernel_variants().back());
  return out;
}

TEST(Kernels, EachVariantGivesWhatTheScalarOneGives) {
  const auto expected = outputs("scalar");
  ASSERT_EQ(expected.size(), 15u);
  for (const std::string& variant : kernel_variants()) {
    for (const auto& [name, values] : outputs(variant)) {
      const auto& reference = expected.at(name);
      ASSERT_EQ(values.size(), reference.size()) << variant << " " << name;
      const float rounding = name == "blur" ? 2.f : name == "directions" ? 1.f : 1e-3f;
      for (size_t i = 0; i < values.size(); ++i) {
        ASSERT_NEAR(values[i], reference[i], rounding + 1e-4f * std::abs(reference[i]))
            << variant << " " << name;
      }
    }
  }
}

TEST(Kernels, TheNearestDescriptorsAreThoseOfSorting) {
  std::mt19937 random(1);
  std::vector<Descriptor> all(22);
  for (Descriptor& own : all) {
    for (uint8_t& value : own) value = random() % 9 ? 32 + random() % 64 : 127 * (random() % 2);
  }
  all[7] = all[3];
  DescriptorGroups groups({9, 0, 12});
  std::vector<std::pair<int, int>> expected;
  for (int i = 0; i < 21; ++i) {
    groups.set(i < 9 ? 0 : 2, i < 9 ? i : i - 9, all[i], i);
    expected.emplace_back(squared_distance(all[21], all[i]), i);
  }
  std::sort(expected.begin(), expected.end());
  for (const std::string& variant : kernel_variants()) {
    select_kernels(variant);
    DescriptorGroups::Neighbour asked[] = {{0, 0}, {0, 1}, {0, 2}}, found[30];
    ASSERT_EQ(groups.nearest(all[21], asked, 3, 30, found), 21) << variant;
    for (int i = 0; i < 21; ++i)
      EXPECT_EQ(std::pair(found[i].distance, found[i].id), expected[i]) << variant;
  }
}

TEST(Kernels, ResponsesAreTheBestOfNinePixels) {
  std::mt19937 random(1);
  Block block;
  for (int i = 0; i < kBlockWidth * kBlockWidth; ++i) {
    const float angle = uniform(random, 0, 2 * kPi),
                strength = random() % 4 ? 0 : uniform(random, 0, 127);
    block.strength[i] = int16_t(strength), block.colour[i] = int16_t(random() % 128);
    block.cosine[i] = int16_t(strength * std::cos(angle)),
    block.sine[i] = int16_t(strength * std::sin(angle));
  }
  const Across across{81, -81, kBlockWidth + 1};
  const auto response = [&](int i, int side) {
    const int edge =
        std::max((81 * (block.cosine[i] - block.sine[i]) - 51 * block.strength[i]) / 64, 0);
    const int inside = block.colour[i - side], outside = block.colour[i + side];
    const int fitting = std::max(inside, 44) * (138 - outside / 2) / 128;
    return std::clamp((edge * fitting / 128 * 50 + 13 * (inside - outside) + 400) / 1024, 0, 7);
  };
  constexpr int kSide = kBlock / 2;
  for (const std::string& variant : kernel_variants()) {
    select_kernels(variant);
    uint8_t out[2][kSide + 3][kSide][kTileRows] = {};
    kernels().respond(block, across, {44, 51, 50, 13, 400}, out[0][3][0], out[1][3][0],
                      sizeof out[0][0]);
    for (int n = 0; n < 2 * kSide * kSide; ++n) {
      const int x = n % kSide, y = n / kSide % kSide, against = n / (kSide * kSide);
      int best = 0;
      for (int k = 0; k < 9; ++k) {
        const int i = (kBlockRim + 2 * y + k / 3 - 1) * kBlockWidth + kBlockRim + 2 * x + k % 3 - 1;
        best = std::max(best, response(i, against ? -across.side : across.side));
      }
      for (int k = 0; k < kTileRows; ++k) ASSERT_EQ(out[against][3 + y - k][x][k], best) << variant;
    }
  }
}

TEST(Kernels, SamplingIsBilinearAndSurvivesAnyCoordinate) {
  Plane<uint16_t> slope(40, 30);
  for (int i = 0; i < 40 * 30; ++i) slope.pixels[i] = uint16_t(128 * (2 * (i % 40) + 3 * (i / 40)));
  for (const std::string& variant : kernel_variants()) {
    select_kernels(variant);
    Patch patch;
    const Region grid{{20.3f, 14.6f}, matrix(1.1f, -0.4f, 0.3f, 0.9f)};
    sample_plane(slope, 1, grid, patch);
    for (int i = 0; i < kPatchSize; ++i) {
      const Vec2 p = grid.centre + grid.axes * Vec2(i % kPatchSide - 7.5f, i / kPatchSide - 7.5f);
      ASSERT_NEAR(patch.at[i], 2 * p.x() + 3 * p.y(), 1e-3);
    }
    sample_plane(slope, 1, {{NAN, 1e30f}, matrix(INFINITY, 0, 0, -1e9f)}, patch);
    EXPECT_TRUE(
        std::all_of(patch.at, patch.at + kPatchSize, [](float v) { return v >= 0 && v < 170; }));
  }
}

}  // namespace
}  // namespace gam::test
