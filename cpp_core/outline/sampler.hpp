// Points are handled a list at a time, so that every loop over them is vectorised.
#pragma once

#include "outline/colour.hpp"
#include "simd/dispatch.hpp"

namespace gam {

/// One number for each point.
using Column = Eigen::Array<float, Eigen::Dynamic, 1, 0, kMaxPoints, 1>;

struct Pixels {
  Column x, y;

  Pixels along(const Pixels& way, float steps) const {
    return {x + steps * way.x, y + steps * way.y};
  }
  Pixels turned() const { return {-y, x}; }
};

/// Tones and the colour map, which runs from 0 to 1.
class Samples {
 public:
  Samples(const TonePlane& plane, const Pixels& at) : count_(at.x.size()) {
    kernels().sample_tones(plane, at.x.data(), at.y.data(), int(count_), values_[0]);
  }

  auto operator[](int channel) const {
    return Eigen::Map<const Eigen::ArrayXf, Eigen::Aligned16>(values_[channel], count_);
  }
  auto colour() const { return (*this)[3]; }

  /// The squared change from other samples.
  Column energy(const Samples& other) const {
    const auto change = [&](int channel) { return ((*this)[channel] - other[channel]).square(); };
    return change(0) + square(kHueGain) * (change(1) + change(2));
  }

 private:
  Eigen::Index count_;
  alignas(16) float values_[4][kMaxPoints];
};

/// 0 to 1, for the energy between samples that lie two steps apart.
inline Column edge_strength(const Column& energy) { return energy / (energy + square(kHalfEdge)); }

/// The octave that suits samples `step` pixels apart.
inline TonePlane plane_for(const std::vector<Plane<Tone>>& tones, float step) {
  const int octave = std::clamp(std::ilogb(step * 1.1f), 0, int(tones.size()) - 1);
  const Plane<Tone>& plane = tones[octave];
  return {plane.pixels.data(), plane.width, plane.height, 1.f / float(1 << octave)};
}

/// The mean change of tone around some points of an object that is `side` pixels large. Above 0.
inline float detail_at(const std::vector<Plane<Tone>>& tones, const Pixels& at, float side) {
  const float step = std::max(side / 25, 1.f);
  const TonePlane plane = plane_for(tones, step);
  const Samples middle(plane, at);
  const Column energy =
      middle.energy({plane, {at.x + step, at.y}}) + middle.energy({plane, {at.x, at.y + step}});
  return energy.sqrt().mean() + 6;
}

}  // namespace gam
