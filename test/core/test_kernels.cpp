// Every variant is held to the scalar one, and that to the definitions.
#include <gtest/gtest.h>

#include <map>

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
  add("directions", edges[1].dx.pixels.data(), edges[1].dx.pixels.size());
  select_kernels("scalar"), edges.build(ref(image), alone), select_kernels(variant);
  EdgePoints points = find_edges(edges, 0, 0, 10);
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
  ASSERT_EQ(expected.size(), 14u);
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

TEST(Kernels, DistancesAreExactSquares) {
  std::mt19937 random(1);
  std::vector<uint8_t> all(12 * kDescriptorSize);
  for (uint8_t& value : all) value = random() % 3 ? random() % 128 : 127 * (random() % 2);
  for (const std::string& variant : kernel_variants()) {
    select_kernels(variant);
    int32_t found[11];
    kernels().distances(all.data(), all.data() + kDescriptorSize, 11, found);
    for (int i = 0; i < 11; ++i) {
      float expected = 0;
      for (int k = 0; k < kDescriptorSize; ++k)
        expected += square(float(all[k] - all[(i + 1) * kDescriptorSize + k]));
      EXPECT_EQ(found[i], int(expected)) << variant;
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
