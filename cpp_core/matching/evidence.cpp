#include "matching/evidence.hpp"

namespace gam {
namespace {

/// Added to every channel, so that noise in the dark does not count as hue.
constexpr float kBlack = 12;

/// Evidence rises from nothing to full between these correlations of gradients,
constexpr float kDetailLow = 0.5f, kDetailHigh = 0.9f;

/// these slopes in the flattest direction,
constexpr float kSlopeLow = 0.04f, kSlopeHigh = 0.2f;

/// and these correlations of grey values.
constexpr float kCorrelationLow = 0.65f, kCorrelationHigh = 0.9f;

/// A clipped channel changes the hue.
constexpr float kClipped = 248;

/// Agreement falls to nothing between these relative errors of the pattern of hues, above their
/// noise,
constexpr float kPatternLow = 0.5f, kPatternHigh = 1.0f, kHueNoise = 0.04f;

/// and between these shifts of the mean hue.
constexpr float kCastLow = 0.12f, kCastHigh = 0.3f;

/// A plain region may be this much lighter or darker, and this far off in hue.
constexpr float kShade = 1.45f, kHue = 0.09f;

Mat2 symmetric(const float* m) { return (Mat2() << m[0], m[1], m[1], m[2]).finished(); }

Vec2 chroma(const Colour& c) {
  return Vec2(0.866f * (c[2] - c[1]), c[0] - 0.5f * (c[1] + c[2])) / c.sum();
}

}  // namespace

Detail compare_detail(const ModelPatch& patch) {
  const GradientMoments moments = patch.gradient_moments();
  const Mat2 model = symmetric(moments.model), frame = symmetric(moments.frame),
             cross = symmetric(moments.cross);
  const float half = model.trace() / 2;
  const float spread = std::sqrt(std::max(half * half - model.determinant(), 0.f));
  const float weakest = std::max(half - spread, 0.f);
  // Gradient correlation after stretching both patches until all directions are equally strong.
  const Mat2 whiten = (model + (0.01f * half + 1e-9f) * Mat2::Identity()).inverse();
  const float detail = (whiten * cross).trace() /
                       std::sqrt((whiten * model).trace() * (whiten * frame).trace() + 1e-9f);
  return {detail, std::sqrt(weakest)};
}

float texture_evidence(const Detail& detail, float correlation) {
  return ramp(detail.correlation, kDetailLow, kDetailHigh) *
         ramp(detail.weakest, kSlopeLow, kSlopeHigh) *
         ramp(correlation, kCorrelationLow, kCorrelationHigh);
}

ColourPair::ColourPair(const View& view, const Pyramid& frame, const LocalMap& map, float step)
    : coloured_(view.image.get().has_colour() && frame.has_colour()) {
  const float pitch = 2.8f * step;
  view.image.get().sample_colours({map.from, pitch * Mat2::Identity()}, model_);
  frame.sample_colours({map.to, pitch * map.linear}, frame_);
  const auto seen = [&](const Colour& c) -> Colour {
    return (coloured_ ? c : Colour::Constant(c.dot(Colour(0.117f, 0.586f, 0.297f)))).array() +
           kBlack;
  };
  for (int i = 0; i < 16; ++i) {
    const Vec2 place = map.from + pitch * Vec2(float(i % 4) - 1.5f, float(i / 4) - 1.5f);
    if (view.inset_at(place) < 0.7f * pitch) continue;
    model_[count_] = seen(model_[i]);
    frame_[count_++] = seen(frame_[i]);
  }
}

float ColourPair::agreement() const {
  if (!coloured_) return 1;
  // Light shifts all hues a little; a camera scales their saturation.
  Vec2 model[16], frame[16], model_mean = Vec2::Zero(), frame_mean = Vec2::Zero();
  int count = 0;
  for (int i = 0; i < count_; ++i) {
    if (std::max(model_[i].maxCoeff(), frame_[i].maxCoeff()) > kClipped + kBlack) continue;
    model_mean += model[count] = chroma(model_[i]);
    frame_mean += frame[count++] = chroma(frame_[i]);
  }
  if (count == 0) return 1;
  model_mean /= float(count), frame_mean /= float(count);
  float mm = 0, mf = 0, ff = 0;
  for (int i = 0; i < count; ++i) {
    const Vec2 m = model[i] - model_mean, f = frame[i] - frame_mean;
    mm += m.squaredNorm() / count, mf += m.dot(f) / count, ff += f.squaredNorm() / count;
  }
  const auto saturation = [](float product, float norm) {
    return std::clamp(product / (norm + 1e-9f), 0.5f, 2.f);
  };
  const float k = saturation(mf, mm);
  const float pattern = std::sqrt(std::max(ff - 2 * k * mf + k * k * mm, 0.f) /
                                  (ff + k * k * mm + square(kHueNoise)));
  const float cast =
      (frame_mean - saturation(frame_mean.dot(model_mean), model_mean.squaredNorm()) * model_mean)
          .norm();
  return (1 - ramp(pattern, kPatternLow, kPatternHigh)) * (1 - ramp(cast, kCastLow, kCastHigh));
}

Colour ColourPair::gain() const {
  Colour model = Colour::Constant(1e-3f), frame = model;
  for (int i = 0; i < count_; ++i) model += model_[i], frame += frame_[i];
  return frame.cwiseQuotient(model);
}

bool ColourPair::follows(const Colour& gain) const {
  int misses = 0;
  for (int i = 0; i < count_; ++i) {
    const Colour expected = model_[i].cwiseProduct(gain);
    const float shade = frame_[i].sum() / expected.sum();
    misses += shade < 1 / kShade || shade > kShade ||
              (chroma(expected) - chroma(frame_[i])).norm() > kHue;
  }
  return count_ > 0 && 4 * misses <= count_;
}

}  // namespace gam
