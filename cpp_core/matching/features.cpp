#include "matching/features.hpp"

#include "simd/dispatch.hpp"

namespace gam {
namespace {

constexpr int kDirections = 32;

/// Of the window in which gradients vote for a direction, in keypoint sigmas.
constexpr float kWindowSigma = 3;

/// Fine detail is weak and tells most, so it is raised by its frequency to this power.
constexpr float kWhitening = 0.2f;

/// A second direction this strong gets a feature of its own.
constexpr float kSecondDirection = 0.8f;

/// Model files store descriptors: a change to these tables needs a new format version.
struct Tables {
  Patch window{};
  float pooling[4][kPatchSide]{};
  float basis[kHistogramSize][kDescriptorSize]{};

  Tables() {
    for (int row = 1; row < kPatchSide - 1; ++row) {
      const float v = row - 7.5f;
      for (int column = 1; column < kPatchSide - 1; ++column) {
        const float distance = square(column - 7.5f) + square(v);
        window.at[row * kPatchSide + column] =
            distance < 50 ? std::exp(-distance / (2 * square(kWindowSigma))) : 0;
      }
      for (int band = 0; band < 4; ++band) {
        pooling[band][row] =
            std::max(0.f, 1 - std::abs(v / 3.2f - (band - 1.5f))) * std::exp(-square(v / 7) / 2);
      }
    }
    fill_basis();
  }

  /// Cosines over place and direction. They stand in for principal components, which would tie
  /// a model's descriptors to the other objects in the library.
  void fill_basis() {
    struct Wave {
      int x, y, turn;
      float phase;
    };
    std::vector<Wave> waves;
    for (int i = 1; i < kHistogramSize; ++i) {
      const int k = i / 16;
      waves.push_back({i % 4, i / 4 % 4, (k + 1) / 2, k > 0 && k % 2 == 0 ? kPi / 2 : 0});
    }
    const auto frequency = [](const Wave& w) {
      constexpr int kTurnCost[] = {3, 0, 2, 7, 10};
      return w.x * w.x + w.y * w.y + kTurnCost[w.turn];
    };
    std::stable_sort(waves.begin(), waves.end(),
                     [&](const Wave& a, const Wave& b) { return frequency(a) < frequency(b); });
    for (int k = 0; k < kDescriptorSize; ++k) {
      const Wave& w = waves[k];
      float norm = 0;
      for (int i = 0; i < kHistogramSize; ++i) {
        basis[i][k] = std::cos(kPi * w.x * (i % 4 + 0.5f) / 4) *
                      std::cos(kPi * w.y * (i / 4 % 4 + 0.5f) / 4) *
                      std::cos(kPi * w.turn * float(i / 16) / 4 - w.phase);
        norm += square(basis[i][k]);
      }
      const float gain = std::pow(1.f + frequency(w), kWhitening);
      for (auto& row : basis) row[k] *= gain / std::sqrt(norm);
    }
  }
};

const Tables& tables() {
  static const Tables instance;
  return instance;
}

/// Writes the one or two dominant gradient directions and returns their number.
int orient(const Patch& patch, float* angles) {
  Patch magnitude, turns;
  kernels().polar_gradients(patch, tables().window, magnitude, turns);
  // Neighbours often vote alike, and would wait for each other in a single histogram.
  constexpr int kCopies = 4, kRim = 4;
  float copies[kCopies][kDirections] = {};
  int32_t bins[kPatchSize];
  for (int i = kPatchSide; i < kPatchSize - kPatchSide; ++i)
    bins[i] = int32_t(turns.at[i] * kDirections + 0.5f) & (kDirections - 1);
  for (int i = kPatchSide; i < kPatchSize - kPatchSide; i += kCopies) {
    for (int k = 0; k < kCopies; ++k) copies[k][bins[i + k]] += magnitude.at[i + k];
  }
  const auto wrap = [](int i) { return unsigned(i + kDirections) % kDirections; };
  float raw[kDirections + 2 * kRim], votes[kDirections];
  for (int i = 0; i < kDirections; ++i)
    raw[kRim + i] = copies[0][i] + copies[1][i] + copies[2][i] + copies[3][i];
  std::copy_n(raw + kDirections, kRim, raw),
      std::copy_n(raw + kRim, kRim, raw + kRim + kDirections);
  for (int i = 0; i < kDirections; ++i) {
    const float* at = raw + kRim + i;
    votes[i] = 70 * at[0] + 56 * (at[-1] + at[1]) + 28 * (at[-2] + at[2]) + 8 * (at[-3] + at[3]) +
               at[-4] + at[4];
  }
  float heights[2] = {};
  for (int i = 0; i < kDirections; ++i) {
    const float before = votes[wrap(i - 1)], here = votes[i], after = votes[wrap(i + 1)];
    if (here <= before || here < after || here <= heights[1]) continue;
    heights[1] = here;
    angles[1] =
        (i + (after - before) / (4 * here - 2 * (before + after) + 1e-3f)) * 2 * kPi / kDirections;
    if (heights[1] > heights[0]) std::swap(heights[0], heights[1]), std::swap(angles[0], angles[1]);
  }
  return (heights[0] > 0) + (heights[1] > kSecondDirection * heights[0]);
}

Descriptor describe_patch(const Patch& patch) {
  float histogram[kHistogramSize];
  Eigen::Matrix<float, kDescriptorSize, 1> reduced;
  kernels().histogram(patch, tables().pooling[0], histogram);
  kernels().compress(histogram, tables().basis[0], reduced.data());
  const float gain = 130 / (reduced.norm() + 1e-6f);
  Descriptor descriptor;
  for (int k = 0; k < kDescriptorSize; ++k) {
    descriptor[k] = uint8_t(std::min(std::max(64.5f + gain * reduced[k], 0.f), 127.f));
  }
  return descriptor;
}

}  // namespace

std::vector<Feature> describe(const Pyramid& image, const std::vector<Keypoint>& keypoints,
                              Workers& workers) {
  constexpr size_t kBatch = 64;
  std::vector<std::vector<Feature>> batches((keypoints.size() + kBatch - 1) / kBatch);
  const auto describe_one = [&](size_t i) {
    const Keypoint& keypoint = keypoints[i];
    Patch patch;
    image.sample({keypoint.centre, keypoint.sigma * Mat2::Identity()}, patch);
    float angles[2] = {};
    for (int k = 0, count = orient(patch, angles); k < count; ++k) {
      const float c = std::cos(angles[k]), s = std::sin(angles[k]);
      const Mat2 turn = (Mat2() << c, -s, s, c).finished();
      image.sample({keypoint.centre, keypoint.sigma * turn}, patch);
      batches[i / kBatch].push_back(
          {{keypoint.centre, keypoint.sigma * turn}, describe_patch(patch), keypoint.strength});
    }
  };
  workers.batched(keypoints.size(), describe_one, kBatch);
  return flatten(batches);
}

}  // namespace gam
