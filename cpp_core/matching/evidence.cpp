#include "matching/evidence.hpp"

#include "base/tune.hpp"

namespace gam {
namespace {

/// Added to every channel, so that noise in the dark does not count as hue.
constexpr float kBlack = 12;

Mat2 symmetric(const float* m) { return (Mat2() << m[0], m[1], m[1], m[2]).finished(); }

Vec2 chroma(const Colour& c) {
  return Vec2(0.866f * (c[2] - c[1]), c[0] - 0.5f * (c[1] + c[2])) / c.sum();
}

}  // namespace

Detail compare_detail(const ModelPatch& patch) {
  const GradientMoments moments = patch.gradient_moments();
  const Mat2 model = symmetric(moments.model), frame = symmetric(moments.frame), cross = symmetric(moments.cross);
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
  return ramp(detail.correlation, TUNE(ED0, 0.5), TUNE(ED1, 0.9)) * ramp(detail.weakest, TUNE(EW0, 0.04), TUNE(EW1, 0.2)) * ramp(correlation, TUNE(EC0, 0.65), TUNE(EC1, 0.9));
}

ColourPair::ColourPair(const View& view, const Pyramid& frame, const LocalMap& map, float step)
    : coloured_(view.image.has_colour() && frame.has_colour()) {
  const float pitch = 2.8f * step;
  view.image.sample_colours({map.from, pitch * Mat2::Identity()}, model_);
  frame.sample_colours({map.to, pitch * map.linear}, frame_);
  const auto seen = [&](const Colour& c) -> Colour {
    return (coloured_ ? c : Colour::Constant(c.dot(Colour(0.117f, 0.586f, 0.297f)))).array() + kBlack;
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
    // A clipped channel changes the hue.
    if (std::max(model_[i].maxCoeff(), frame_[i].maxCoeff()) > TUNE(CLIP, 248) + kBlack) continue;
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
  const float pattern = std::sqrt(std::max(ff - 2 * k * mf + k * k * mm, 0.f) / (ff + k * k * mm + square(TUNE(CPN, 0.04))));
  const float cast = (frame_mean - saturation(frame_mean.dot(model_mean), model_mean.squaredNorm()) * model_mean).norm();
  return (1 - ramp(pattern, TUNE(CP0, 0.5), TUNE(CP1, 1.0))) * (1 - ramp(cast, TUNE(CC0, 0.12), TUNE(CC1, 0.3)));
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
    misses += shade < 1 / TUNE(FSHADE, 1.45) || shade > TUNE(FSHADE, 1.45) || (chroma(expected) - chroma(frame_[i])).norm() > TUNE(FHUE, 0.09);
  }
  return count_ > 0 && 4 * misses <= count_;
}

}  // namespace gam
