#include "matching/growth.hpp"

namespace gam {
namespace {

constexpr Prior kPrior{1.5f, 0.1f};
constexpr int kMaxTries = 2;
constexpr size_t kProbeMatches = 14;
constexpr float kMinCoverage = 0.35f;

/// Neighbours with less evidence than this cannot predict a plain region.
constexpr float kTexturedEnough = 0.5f;

/// Squared pitches within which matches weigh alike in a wide prediction.
constexpr float kWideReach = 4;

/// A weaker growth does not keep later ones off its regions.
constexpr float kBlockingEvidence = 2;

/// A patch with this contrast that fails to match speaks against its neighbours.
constexpr float kClearContrast = 10;

/// A region that shrinks to fewer frame pixels a step matches anything.
constexpr float kMinFrameStep = 0.5f;

/// A plain region may differ by this share of its brightness plus these grey levels, or else must
/// correlate.
constexpr float kPlainShare = 0.08f, kPlainNoise = 3, kPlainCorrelation = 0.6f;

}  // namespace

Growth::Growth(const View& view, int view_index, int level, const Pyramid& frame,
               const std::vector<Growth>& earlier, const MatchOptions& options)
    : options_(&options),
      view_(&view),
      frame_(&frame),
      earlier_(&earlier),
      view_index_(view_index),
      level_(level),
      step_(Pyramid::step(float(level))),
      pitch_(kPitch * step_),
      // A ring of cells outside the view spares the neighbourhood loops their bounds checks.
      cells_(int(view.inset.width / pitch_) + 3, int(view.inset.height / pitch_) + 3) {
  origin_ = Vec2(view.inset.width - 1, view.inset.height - 1) / 2 -
            pitch_ * Vec2(cells_.width - 1, cells_.height - 1) / 2;
}

Vec2 Growth::centre_of(int cell) const {
  return origin_ + pitch_ * Vec2(cell % cells_.width, cell / cells_.width);
}

int Growth::cell_at(const Vec2& point) const {
  const Vec2 place = (point - origin_) / pitch_;
  return std::clamp(int(place.y() + 0.5f), 1, cells_.height - 2) * cells_.width +
         std::clamp(int(place.x() + 0.5f), 1, cells_.width - 2);
}

void Growth::plant(const LocalMap& map, int reach) {
  for (int i = 0; i < reach; ++i) {
    const Vec2 corner = reach == 1 ? Vec2::Zero() : Vec2(i % 2 - 0.5f, i / 2 - 0.5f);
    const int cell = cell_at(map.from + pitch_ * corner);
    const Cell& state = cells_.pixels[cell];
    if (state.match < 0 && state.tries < kMaxTries) attempt(cell, {map.at(centre_of(cell))});
  }
}

const Match* Growth::match_at(const Vec2& point) const {
  const int index = cells_.pixels[cell_at(point)].match;
  return index < 0 ? nullptr : &matches_[index];
}

bool Growth::holds(int view, const LocalMap& map) const {
  const Match* match = view == view_index_ ? match_at(map.from) : nullptr;
  return match && disagreement(match->map, map) < pitch_;
}

Growth::Prediction Growth::prediction(int cell) const {
  Prediction out{{centre_of(cell), Vec2::Zero(), Mat2::Zero()}};
  float total = 0, textured = 0;
  each_neighbour(cell, [&](int other, float nearness) {
    const int index = cells_.pixels[other].match;
    if (index < 0) return;
    const Match& match = matches_[index];
    const float trust = nearness * (0.05f + std::abs(photometry_[index].evidence));
    out.map.to += trust * match.map(out.map.from);
    out.map.linear += trust * match.map.linear;
    out.gain += trust * photometry_[index].gain;
    total += trust, textured += std::abs(photometry_[index].evidence);
    ++out.support;
  });
  if (out.support) out.map.to /= total, out.map.linear /= total, out.gain /= total;
  if (filling_ && out.support && textured < kTexturedEnough) out.map = wide_prediction(out.map);
  return out;
}

LocalMap Growth::wide_prediction(const LocalMap& guess) const {
  // Moving least squares: a single region's map is too noisy to carry far across a plain area.
  Eigen::Matrix3f normal = Eigen::Matrix3f::Zero();
  Eigen::Matrix<float, 3, 2> sums = Eigen::Matrix<float, 3, 2>::Zero();
  for (size_t i = 0; i < matches_.size(); ++i) {
    if (photometry_[i].evidence <= 0) continue;
    const LocalMap& map = matches_[i].map;
    const Vec2 offset = (map.from - guess.from) / pitch_;
    const float weight = photometry_[i].evidence / square(offset.squaredNorm() + kWideReach);
    const Eigen::Vector3f basis(1, offset.x(), offset.y());
    normal += weight * basis * basis.transpose();
    sums += weight * basis * (map.to - guess.to).transpose();
    normal.diagonal().tail<2>().array() += weight / 2;
    sums.bottomRows<2>() += weight / 2 * pitch_ * map.linear.transpose();
  }
  const Eigen::Matrix<float, 3, 2> fit = (normal / normal(0, 0)).inverse() * (sums / normal(0, 0));
  const LocalMap map{guess.from, guess.to + fit.row(0).transpose(),
                     fit.bottomRows<2>().transpose() / pitch_};
  return map.linear.determinant() > 0 && tilt_of(map.linear) < options_->max_tilt ? map : guess;
}

void Growth::attempt(int cell, const Prediction& expected) {
  Cell& state = cells_.pixels[cell];
  ++state.tries;
  state.support = uint8_t(expected.support);
  if (view_->inset_at(expected.map.from) <= 0 || !frame_->contains(expected.map.to) ||
      !(expected.map.linear.determinant() > 1e-4f))
    return;
  for (const Growth& other : *earlier_) {
    if (other.evidence_ > kBlockingEvidence && other.holds(view_index_, expected.map)) return;
  }
  ModelPatch patch(*view_, expected.map.from, step_);
  if (patch.coverage() > kMinCoverage && patch.contrast() > options_->min_contrast) {
    if (match_texture(cell, expected, patch)) return;
    state.refuted = patch.contrast() > kClearContrast;
  }
  if (filling_ && expected.support) match_colour(cell, expected, patch);
}

bool Growth::match_texture(int cell, const Prediction& expected, ModelPatch& patch) {
  LocalMap map = expected.map;
  const float correlation = patch.refine(*frame_, map, kPrior, options_->start_correlation);
  if (!(correlation > options_->min_correlation) ||
      disagreement(expected.map, map) > options_->max_move_steps * step_ ||
      tilt_of(map.linear) > options_->max_tilt || map.scale() * step_ < kMinFrameStep ||
      !frame_->contains(map.to)) {
    return false;
  }
  const Detail detail = compare_detail(patch);
  if (detail.correlation < options_->min_gradient_correlation) return false;
  const ColourPair colours(*view_, *frame_, map, step_);
  const Colour gain = colours.gain(), change = gain.cwiseQuotient(expected.gain);
  if (expected.support &&
      std::max(change.maxCoeff(), 1 / change.minCoeff()) > options_->max_gain_ratio)
    return false;
  const float hue = colours.agreement();
  accept(cell, {view_index_, map, pitch_ / 2, 0, correlation * hue},
         {texture_evidence(detail, correlation) * patch.coverage() *
              (hue - options_->wrong_colour_penalty * (1 - hue)),
          gain});
  return true;
}

void Growth::match_colour(int cell, const Prediction& expected, ModelPatch& patch) {
  const ColourPair colours(*view_, *frame_, expected.map, step_);
  if (!colours.follows(expected.gain)) return;
  if (patch.coverage() > kMinCoverage / 3) {
    // Texture on either side that the other lacks belongs to something else.
    const float correlation = patch.correlation(*frame_, expected.map);
    const float seen = patch.frame_contrast(), due = patch.contrast() * expected.gain[1];
    const float unexplained =
        std::sqrt(std::max(seen * seen + due * due - 2 * correlation * seen * due, 0.f));
    if (unexplained > kPlainShare * patch.frame_mean() + kPlainNoise &&
        correlation < kPlainCorrelation)
      return;
  }
  // The gain adapts slowly, so that a smooth occluder cannot lead it astray.
  accept(cell, {view_index_, expected.map, pitch_ / 2, 0, 0.5f * colours.agreement()},
         {0, 0.7f * expected.gain + 0.3f * colours.gain()});
}

void Growth::accept(int cell, const Match& match, const Photometry& photometry) {
  cells_.pixels[cell].match = int(matches_.size());
  matches_.push_back(match);
  photometry_.push_back(photometry);
  each_neighbour(cell, [&](int other, float nearness) {
    if (cells_.pixels[other].match < 0 && view_->inset_at(centre_of(other)) > 0) {
      frontier_.emplace(nearness * (0.1f + photometry.evidence) * match.similarity, other);
    }
  });
}

void Growth::expand(size_t most_matches) {
  while (!frontier_.empty() && matches_.size() < most_matches) {
    const int cell = frontier_.top().second;
    frontier_.pop();
    const Cell& state = cells_.pixels[cell];
    if (state.match >= 0 || state.tries >= kMaxTries) continue;
    const Prediction expected = prediction(cell);
    if (expected.support > (state.tries ? state.support + 1 : 0)) attempt(cell, expected);
  }
}

void Growth::explore() {
  for (int round = 0; round < options_->rounds; ++round) {
    expand(SIZE_MAX);
    if (!contract()) break;
  }
  frontier_ = {};
  weigh();
}

bool Growth::probe() {
  expand(kProbeMatches);
  if (!frontier_.empty()) return true;
  explore();
  return false;
}

void Growth::fill() {
  filling_ = true;
  for (const Match& match : matches_) {
    each_neighbour(cell_at(match.map.from), [&](int other, float nearness) {
      if (cells_.pixels[other].match >= 0 || view_->inset_at(centre_of(other)) <= 0) return;
      cells_.pixels[other].tries = 0;
      frontier_.emplace(nearness * match.weight, other);
    });
  }
  explore();
}

int level_for(const ViewGraph::Silhouette& silhouette, const LocalMap& map, const Pyramid& frame,
              const MatchOptions& options) {
  const float scale = map.scale();
  const float in_sight =
      std::min(silhouette.area, float(frame.width()) * frame.height() / square(scale));
  const float step = std::max(options.min_step_pixels / scale,
                              std::sqrt(in_sight / options.regions_per_object) / Growth::kPitch);
  return std::clamp(int(std::lround(Pyramid::level_for(step))), 0, 10);
}

}  // namespace gam
