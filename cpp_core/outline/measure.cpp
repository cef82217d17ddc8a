#include "outline/measure.hpp"

namespace gam {
namespace {

/// Of the object's size: between samples across the outline.
constexpr float kStep = 1.f / 60;
constexpr float kHueUnit = 25.6f;

Column ramped(const Column& values, float low, float high) {
  return ((values - low) / (high - low)).max(0.f).min(1.f);
}

/// Means over points, with their weights.
class Mean {
 public:
  explicit Mean(const Column& weights) : weights_(weights / (weights.sum() + 1e-6f)) {}
  template <typename Values>
  float operator()(const Values& values) const {
    return (weights_ * values).sum();
  }

 private:
  Column weights_;
};

using Tones = std::array<Column, 3>;

/// The share of `ones` that lie near several of the others, after a shift of their brightness.
float share_near(const Tones& ones, const Tones& others, float shift, float brightness_unit,
                 float hue_unit) {
  float near = 0, count = 1e-6f;
  for (int i = 0; i < std::min<int>(ones[0].size(), 48); ++i, ++count) {
    const auto apart =
        (others[0] - (ones[0][i] + shift)).square() * (0.5f / square(brightness_unit)) +
        ((others[1] - ones[1][i]).square() + (others[2] - ones[2][i]).square()) *
            (0.5f / square(hue_unit));
    const float density = (1 - apart).max(0.f).mean();
    near += density / (density + 0.03f);
  }
  return near / count;
}

/// A kernel's mean over all pairs, after a shift of the first set's brightness.
float closeness(const Tones& ones, const Tones& others, float shift) {
  const int count = std::min<int>(ones[0].size(), 40), pairs = std::min<int>(others[0].size(), 64);
  float sum = 0;
  for (int i = 0; i < count; ++i) {
    const auto apart = ((others[0].head(pairs) - (ones[0][i] + shift)) / 45).square() +
                       ((others[1].head(pairs) - ones[1][i]).square() +
                        (others[2].head(pairs) - ones[2][i]).square()) /
                           square(16.f);
    sum += (1 + apart).square().inverse().mean();
  }
  return sum / float(count);
}

class Measurer {
 public:
  Measurer(const Evidence& evidence, const OutlineState& state, Thoroughness thoroughness)
      : evidence_(evidence),
        scene_(evidence.scene),
        view_(evidence.model.viewpoint(state.viewpoint)),
        pose_(state.pose),
        rigid_(evidence.model.has_mesh),
        thoroughness_(thoroughness),
        scale_(pixels_per_unit(pose_, rigid_, scene_.camera())),
        size_(scale_ * view_.size()),
        step_(std::max(kStep * size_, 0.8f)),
        plane_(plane_for(evidence.colours.tones(), step_)),
        points_(thoroughness == Thoroughness::kAll       ? 96
                : thoroughness == Thoroughness::kOutline ? 32
                                                         : 16),
        outline_(view_.outline, points_, pose_, scene_.camera()),
        normals_(outline_.across(pose_, rigid_)),
        surface_(view_.surface, 2 * points_, pose_, scene_.camera()) {}

  Measures run() {
    if (outline_.size() < 8 || surface_.size() < 8) return out_;
    out_.size = std::log(std::min(size_, 100.f) / 50);
    out_.slender = std::log(view_.length / std::sqrt(4 * kPi * view_.area));
    out_.stretch = rigid_ ? 0 : float(stretch_of(pose_).norm());
    out_.zoom = rigid_ ? 0 : std::abs(std::log(scale_));
    out_.coloured = evidence_.coloured && scene_.has_colour();
    out_.in_frame = std::min(outline_.inside(scene_).mean(), surface_.inside(scene_).mean());
    const Column inside = visible(outline_, outline_.at.along(normals_, -2 * step_));
    const Mean along(inside);
    out_.colour_around =
        along(across(0.12f * size_ / step_).colour() + across(0.25f * size_ / step_).colour()) / 2;
    over_surface();
    if (thoroughness_ != Thoroughness::kSurface) along_outline(inside, along), along_inner_edges();
    if (scene_.has_depth()) against_depth();
    return out_;
  }

 private:
  /// A weight for each point: small if depth shows something before it at that pixel.
  Column visible(const Projected& points, const Pixels& at) const {
    if (!rigid_ || !scene_.has_depth() || thoroughness_ != Thoroughness::kAll)
      return points.inside(scene_);
    const Column seen = Projected::depths_at(scene_, at);
    const float room = 2 * clearance(evidence_.model.radius, float(pose_.translation().z()));
    return points.inside(scene_) *
           (seen > 0.f && seen < points.depth - room).select(0.15f, Column::Ones(seen.size()));
  }

  Samples across(float steps) const { return {plane_, outline_.at.along(normals_, steps * step_)}; }

  Column energy_along(const Pixels& at, const Pixels& way, float middle = 0) const {
    return Samples(plane_, at.along(way, (middle + 1) * step_))
        .energy(Samples(plane_, at.along(way, (middle - 1) * step_)));
  }

  void along_outline(const Column& inside, const Mean& mean) {
    const Samples line[] = {across(-4), across(-3), across(-2), across(-1), across(0), across(1),
                            across(2),  across(3),  across(4),  across(5),  across(6)};
    const auto energy = [&](int k) { return line[k + 5].energy(line[k + 3]); };
    const Pixels tangents = normals_.turned();
    const Column here = energy(0), peak = here.max(energy(-1)).max(energy(1));
    const Column edge = edge_strength(peak) *
                        ramped(energy_along(outline_.at, tangents) / (peak + 1e-3f), 0.6f, 0.05f);
    const Column deep =
        ramped(view_.outline.thickness.head(outline_.size()) * scale_ / step_, 3, 5);
    const Column rim = deep * line[2].colour() + (1 - deep) * line[3].colour();
    const Column rival = energy(-2).max(energy(2)).max(energy(3)).max(deep * energy(-3));
    out_.edge = mean(edge);
    out_.edge_coloured = mean(edge * rim);
    out_.edge_lead = mean((here.sqrt() + 1) / (here.max(rival).sqrt() + 6));
    out_.contrast = mean(edge_strength(0.16f * line[2].energy(line[7])));
    out_.clutter = mean(edge_strength(energy(4)) + edge_strength(energy(5))) / 2;
    out_.colour_rim = mean(rim);
    out_.colour_beside = mean(line[6].colour() + line[7].colour()) / 2;
    if (thoroughness_ != Thoroughness::kAll) return;

    out_.edge_weakest = weakest_arc(edge, inside, 0.2f);
    out_.edge_strongest = 1 - weakest_arc(1 - edge * (0.5f + 0.5f * rim), inside, 0.5f);
    for (int end = 0; end < 2; ++end) {
      const Pixels beyond = outline_.at.along(tangents, (end ? -kRunOn : kRunOn) * size_);
      const Column onward = (edge_strength(energy_along(beyond, normals_)) -
                             edge_strength(energy_along(beyond, tangents)))
                                .max(0.f);
      const Column ends = view_.outline.ends.col(end).head(outline_.size());
      out_.runs_on += (ends * edge * onward).sum() / (2 * ends.sum() + 4);
    }
    const Tones outside{line[8][0], line[8][1], line[8][2]};
    out_.colour_spills = share_near(outside, seen_, 0, 14, 5);
    out_.colour_leaks = share_near(seen_, outside, 0, 14, 5);
  }

  float weakest_arc(const Column& edge, const Column& inside, float share) const {
    constexpr int kSectors = Outline::kSectors;
    float sums[kSectors] = {}, counts[kSectors] = {}, weakest = 1;
    for (int i = 0; i < edge.size(); ++i) {
      sums[view_.outline.sectors[i]] += edge[i] * inside[i];
      counts[view_.outline.sectors[i]] += inside[i];
    }
    const float wanted = share * inside.sum();
    for (int first = 0; first < kSectors; ++first) {
      float sum = 0, count = 1e-6f;
      for (int k = first; k < first + kSectors && count < wanted; ++k)
        sum += sums[k % kSectors], count += counts[k % kSectors];
      weakest = std::min(weakest, sum / count);
    }
    return weakest;
  }

  void along_inner_edges() {
    const Projected inner(view_.inner, points_ / 2, pose_, scene_.camera());
    const Pixels normals = inner.across(pose_, rigid_);
    const Column best =
        energy_along(inner.at, normals, -0.5f).max(energy_along(inner.at, normals, 0.5f));
    const Column lead =
        edge_strength(2 * best) - edge_strength(2 * energy_along(inner.at, normals.turned()));
    // A few edges prove little.
    out_.inner_edge = lead.sum() / (float(inner.size()) + float(points_) / 16);
  }

  void over_surface() {
    const float spacing = scale_ * std::sqrt(view_.area) / (rigid_ ? 28 : 14);
    const Samples samples(plane_for(evidence_.colours.tones(), spacing), surface_.at);
    const Column inside = visible(surface_, surface_.at);
    const Mean evenly(inside);
    out_.colour_inside = evenly(samples.colour());
    Tones taught = tones_of(view_);
    for (int k = 0; k < 3; ++k) {
      seen_[k] = samples[k];
      taught[k].conservativeResize(surface_.size());
    }
    // What has other colours may be in front of the object.
    const Mean own(inside * (samples.colour() + 0.12f * out_.colour_inside + 0.01f));
    const float exposure = compare_brightness(taught[0], own);
    compare_hues(taught, own);
    if (evidence_.model.colours.empty())
      out_.cast = out_.hue_turn = 0;
    else
      out_.exposure = std::abs(exposure);
    if (thoroughness_ == Thoroughness::kSurface || evidence_.model.colours.empty()) return;
    const ColourHistogram& usual =
        scene_.has_colour() ? evidence_.model.colours : evidence_.model.greys;
    Column shares(surface_.size());
    for (int i = 0; i < shares.size(); ++i) {
      shares[i] = usual[ColourHistogram::bin_of(Tone(seen_[0][i]) | Tone(seen_[1][i]) << 8 |
                                                Tone(seen_[2][i]) << 16)];
    }
    out_.colour_likely = evenly((1 + 1e4f * shares).log()) / 4.6f;
    if (thoroughness_ != Thoroughness::kAll) return;
    const float shift = exposure * kBrightnessScale;
    out_.palette = std::min(share_near(seen_, taught, -shift, 30, 12),
                            share_near(taught, seen_, shift, 30, 12));
    const float own_closeness = closeness(seen_, seen_, 0);
    const auto compare = [&](const Tones& other) {
      const float light = std::clamp(other[0].mean() - seen_[0].mean(), -25.f, 25.f);
      const float both =
          2 * closeness(seen_, other, light) / (own_closeness + closeness(other, other, 0));
      out_.proportions = std::max(out_.proportions, -std::log(1.02f - std::min(both, 1.f)) / 4);
    };
    if (rigid_) return compare(taught);
    for (size_t index = 0; index < evidence_.model.viewpoints(); ++index) {
      const Viewpoint& other = evidence_.model.viewpoint(int(index));
      if (!other.surface.empty() && (&other == &view_ || index < 12)) compare(tones_of(other));
    }
    const float detail =
        detail_at(evidence_.colours.tones(), surface_.at, scale_ * std::sqrt(view_.area));
    out_.detail_error = std::abs(std::log(detail / view_.detail));
  }

  Tones tones_of(const Viewpoint& view) const {
    Tones tones{view.surface.tones.col(0), view.surface.tones.col(1), view.surface.tones.col(2)};
    if (!scene_.has_colour()) tones[1] = tones[2] = Column::Constant(tones[0].size(), 128);
    return tones;
  }

  /// In logarithms, light adds a linear function of the normal to the taught brightness. Returns
  /// the mean shift.
  float compare_brightness(const Column& taught, const Mean& mean) {
    Column columns[5] = {taught / kBrightnessScale, surface_.normal[0], surface_.normal[1],
                         surface_.normal[2], seen_[0] / kBrightnessScale};
    const float exposure = mean(columns[4] - columns[0]);
    Eigen::Matrix<float, 5, 5> scatter = Eigen::Matrix<float, 5, 5>::Zero();
    for (int row = 0; row < 5; row += rigid_ ? 1 : 4) {
      columns[row] -= mean(columns[row]);
      for (int column = 0; column <= row; column += rigid_ ? 1 : 4)
        scatter(row, column) = scatter(column, row) = mean(columns[row] * columns[column]);
    }
    const float variance = scatter(4, 4), taught_variance = scatter(0, 0), noise = square(0.03f);
    const Eigen::Matrix4f known = scatter.topLeftCorner<4, 4>(),
                          ridge = Eigen::Vector4f(noise, 0.003f, 0.003f, 0.003f).asDiagonal();
    Eigen::Vector4f fit = (known + ridge).inverse() * scatter.col(4).head<4>();
    fit[0] = std::max(fit[0], 0.f);
    const float explained = 2 * fit.dot(scatter.col(4).head<4>()) - fit.dot(known * fit);
    out_.shading = std::sqrt(std::max(explained, 0.f) / (variance + noise));
    out_.pattern = scatter(0, 4) / std::sqrt((variance + noise) * (taught_variance + noise));
    out_.brightness_error = std::sqrt(std::max(variance - explained, 0.f));
    const float spread = std::sqrt(variance), taught_spread = std::sqrt(taught_variance);
    out_.brightness_misfit =
        std::log((out_.brightness_error + 0.05f) / (0.15f + 0.6f * taught_spread));
    out_.print_missing = std::max(std::log((taught_spread + 0.1f) / (spread + 0.1f)), 0.f);
    return exposure;
  }

  void compare_hues(const Tones& taught, const Mean& mean) {
    Vec2 seen_mean, taught_mean;
    float product = 0, seen_energy = 0, taught_energy = 0;
    Column error = Column::Zero(surface_.size());
    for (int k = 0; k < 2; ++k) {
      Column a = (seen_[k + 1] - 128) / kHueUnit, b = (taught[k + 1] - 128) / kHueUnit;
      a -= seen_mean[k] = mean(a);
      b -= taught_mean[k] = mean(b);
      product += mean(a * b), seen_energy += mean(a * a), taught_energy += mean(b * b);
      error += (a - b).square();
    }
    const float saturation =
        std::clamp(seen_mean.dot(taught_mean) / (taught_mean.squaredNorm() + 1e-6f), 0.7f, 1.6f);
    out_.cast = std::log1p(4 * (seen_mean - taught_mean).norm());
    out_.hue_turn = std::log1p(4 * (seen_mean - saturation * taught_mean).norm() /
                               (1 + 0.3f * taught_mean.norm()));
    out_.hue_error = std::log1p(4 * mean(error.sqrt()));
    out_.hue_misfit = std::log((mean(error.sqrt()) + 0.05f) / (0.15f + 0.08f * taught_mean.norm() +
                                                               0.6f * std::sqrt(taught_energy)));
    out_.hue_pattern = product / std::sqrt((seen_energy + 0.01f) * (taught_energy + 0.01f));
  }

  void against_depth() {
    const Column seen = Projected::depths_at(scene_, surface_.at);
    const int count = int((seen > 0.f).count());
    if (count < 6) return;
    out_.depth_known = float(count) / float(seen.size());
    std::vector<float> sorted(seen.begin(), seen.end());
    const auto middle = sorted.end() - 1 - count / 2;
    std::nth_element(sorted.begin(), middle, sorted.end());
    const float metres = *middle / scene_.camera().focal.x();
    if (view_.metres > 0) out_.size_error = std::abs(std::log(metres * scale_ / view_.metres));
    if (rigid_) {
      const Vec3 sight = pose_.translation().normalized().cast<float>();
      const Column facing = (sight.x() * surface_.normal[0] + sight.y() * surface_.normal[1] +
                             sight.z() * surface_.normal[2])
                                .abs();
      // A rough pose gets more room.
      const float room = thoroughness_ == Thoroughness::kAll       ? 0.02f
                         : thoroughness_ == Thoroughness::kOutline ? 0.05f
                                                                   : 0.12f;
      const Column behind =
          (seen - surface_.depth) * facing / (room * evidence_.model.radius + 0.004f * seen);
      const Mean mean((seen * 1e6f).min(1.f));
      out_.depth_agrees = mean((1 - (behind / 1.5f).square()).max(0.f));
      out_.depth_beyond = mean(ramped(behind, 1, 2));
      out_.depth_hides = mean(ramped(behind, -1, -3));
    }
    const auto depths = [&](float k) {
      return Projected::depths_at(scene_,
                                  outline_.at.along(normals_, k * std::max(4 * step_, 3.f)));
    };
    const Column inner = depths(-1), outer = depths(1), farther = depths(3);
    // Beyond the slope of what lies outside.
    const Column step =
        ramped((outer + (outer - farther).min(0.f) - inner) / (metres * size_), 0.02f, 0.15f);
    out_.depth_step = Mean((inner.min(outer).min(farther) * 1e6f).min(1.f))(step);
  }

  const Evidence& evidence_;
  const OutlineScene& scene_;
  const Viewpoint& view_;
  const Pose& pose_;
  const bool rigid_;
  const Thoroughness thoroughness_;
  const float scale_, size_, step_;
  const TonePlane plane_;
  const size_t points_;
  const Projected outline_;
  const Pixels normals_;
  const Projected surface_;
  Tones seen_;
  Measures out_{};
};

}  // namespace

Measures measure(const Evidence& evidence, const OutlineState& state, Thoroughness thoroughness) {
  return Measurer(evidence, state, thoroughness).run();
}

}  // namespace gam
