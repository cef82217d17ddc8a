#include "matching/growth.hpp"

#include <utility>

#include "base/tune.hpp"

namespace gam {
namespace {

constexpr int kMaxTries = 2;
constexpr int kMaxRounds = 3;
constexpr size_t kProbeMatches = 14;
constexpr float kMaxTilt = 7;
constexpr float kMinCoverage = 0.35f;

/// Below this deviation of grey values a patch is mostly noise.
constexpr float kMinContrast = 2.5f;

/// How far `a` misplaces the origin of `b`, in view pixels.
float disagreement(const LocalMap& a, const LocalMap& b) {
  return (a.linear.inverse() * (b.to - a.to) - (b.from - a.from)).norm();
}

}  // namespace

Growth::Growth(const View& view, int view_index, int level, const Pyramid& frame,
               const std::vector<Growth>& earlier)
    : view_(&view), frame_(&frame), earlier_(&earlier), view_index_(view_index), level_(level),
      step_(Pyramid::step(float(level))), pitch_(kPitch * step_),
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

template <typename Visit>
void Growth::each_neighbour(int cell, const Visit& visit) const {
  const int w = cells_.width;
  for (int offset : {-1, 1, -w, w}) visit(cell + offset, 1.f);
  for (int offset : {-w - 1, 1 - w, w - 1, w + 1}) visit(cell + offset, 0.5f);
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

Growth::Forecast Growth::forecast(int cell) const {
  Forecast out{{centre_of(cell), Vec2::Zero(), Mat2::Zero()}};
  float total = 0, textured = 0;
  each_neighbour(cell, [&](int other, float nearness) {
    const int index = cells_.pixels[other].match;
    if (index < 0) return;
    const Match& match = matches_[index];
    const float trust = nearness * (0.05f + std::abs(notes_[index].evidence));
    out.map.to += trust * match.map(out.map.from);
    out.map.linear += trust * match.map.linear;
    out.gain += trust * notes_[index].gain;
    total += trust, textured += std::abs(notes_[index].evidence);
    ++out.support;
  });
  if (out.support) out.map.to /= total, out.map.linear /= total, out.gain /= total;
  if (filling_ && out.support && textured < TUNE(WIDE, 0.5)) out.map = wide_forecast(out.map);
  return out;
}

LocalMap Growth::wide_forecast(const LocalMap& guess) const {
  // Moving least squares: a single region's map is too noisy to carry far across a plain area.
  Eigen::Matrix3f normal = Eigen::Matrix3f::Zero();
  Eigen::Matrix<float, 3, 2> sums = Eigen::Matrix<float, 3, 2>::Zero();
  for (size_t i = 0; i < matches_.size(); ++i) {
    if (notes_[i].evidence <= 0) continue;
    const LocalMap& map = matches_[i].map;
    const Vec2 offset = (map.from - guess.from) / pitch_;
    const float weight = notes_[i].evidence / square(offset.squaredNorm() + TUNE(WIDEK, 4));
    const Eigen::Vector3f basis(1, offset.x(), offset.y());
    normal += weight * basis * basis.transpose();
    sums += weight * basis * (map.to - guess.to).transpose();
    normal.diagonal().tail<2>().array() += weight / 2;
    sums.bottomRows<2>() += weight / 2 * pitch_ * map.linear.transpose();
  }
  const Eigen::Matrix<float, 3, 2> fit = (normal / normal(0, 0)).inverse() * (sums / normal(0, 0));
  const LocalMap map{guess.from, guess.to + fit.row(0).transpose(), fit.bottomRows<2>().transpose() / pitch_};
  return map.linear.determinant() > 0 && tilt_of(map.linear) < kMaxTilt ? map : guess;
}

void Growth::attempt(int cell, const Forecast& expected) {
  Cell& state = cells_.pixels[cell];
  ++state.tries;
  state.support = uint8_t(expected.support);
  if (view_->inset_at(expected.map.from) <= 0 || !frame_->contains(expected.map.to) ||
      !(expected.map.linear.determinant() > 1e-4f)) return;
  for (const Growth& other : *earlier_) {
    if (other.evidence_ > TUNE(BLOCK, 2) && other.holds(view_index_, expected.map)) return;
  }
  ModelPatch patch(*view_, expected.map.from, step_);
  if (patch.coverage() > kMinCoverage && patch.contrast() > kMinContrast) {
    if (match_texture(cell, expected, patch)) return;
    state.refuted = patch.contrast() > TUNE(REFUTE, 10);
  }
  if (filling_ && expected.support) match_colour(cell, expected, patch);
}

bool Growth::match_texture(int cell, const Forecast& expected, ModelPatch& patch) {
  LocalMap map = expected.map;
  const Prior prior{TUNE(GSHIFT, 1.5), expected.support ? TUNE(GSHAPE, 0.1) : TUNE(GSHAPE0, 0.1)};
  const float correlation = patch.refine(*frame_, map, prior, TUNE(GHOPE, 0.45));
  if (!(correlation > TUNE(GACCEPT, 0.75)) || disagreement(expected.map, map) > TUNE(GMOVE, 3) * step_ ||
      tilt_of(map.linear) > kMaxTilt || map.scale() * step_ < TUNE(GMINSTEP, 0.5) || !frame_->contains(map.to)) {
    return false;
  }
  const Detail detail = compare_detail(patch);
  if (detail.correlation < TUNE(GDETAIL, 0.4)) return false;
  const ColourPair colours(*view_, *frame_, map, step_);
  const Colour gain = colours.gain(), change = gain.cwiseQuotient(expected.gain);
  if (expected.support && std::max(change.maxCoeff(), 1 / change.minCoeff()) > TUNE(GJUMP, 1.8)) return false;
  // The right pattern in the wrong colour is no occlusion: it speaks for another product.
  const float hue = colours.agreement();
  accept(cell, {view_index_, map, pitch_ / 2, 0, correlation * hue},
         {texture_evidence(detail, correlation) * patch.coverage() * (hue - TUNE(NEG, 0.3) * (1 - hue)), gain});
  return true;
}

void Growth::match_colour(int cell, const Forecast& expected, ModelPatch& patch) {
  const ColourPair colours(*view_, *frame_, expected.map, step_);
  if (!colours.follows(expected.gain)) return;
  if (patch.coverage() > TUNE(FCOVER, 0.1)) {
    // Texture on either side that the other lacks belongs to something else.
    const float correlation = patch.correlation(*frame_, expected.map);
    const float seen = patch.frame_contrast(), due = patch.contrast() * expected.gain[1];
    const float unexplained = std::sqrt(std::max(seen * seen + due * due - 2 * correlation * seen * due, 0.f));
    if (unexplained > TUNE(FFLAT, 0.08) * patch.frame_mean() + TUNE(FFLAT0, 3) && correlation < TUNE(FCORR, 0.6)) return;
  }
  // The gain adapts slowly, so that a smooth occluder cannot lead it astray.
  accept(cell, {view_index_, expected.map, pitch_ / 2, 0, 0.5f * colours.agreement()},
         {0, 0.7f * expected.gain + 0.3f * colours.gain()});
}

void Growth::accept(int cell, const Match& match, const Note& note) {
  cells_.pixels[cell].match = int(matches_.size());
  matches_.push_back(match);
  notes_.push_back(note);
  each_neighbour(cell, [&](int other, float nearness) {
    if (cells_.pixels[other].match < 0 && view_->inset_at(centre_of(other)) > 0) {
      frontier_.emplace(nearness * (0.1f + note.evidence) * match.similarity, other);
    }
  });
}

void Growth::expand(size_t most_matches) {
  while (!frontier_.empty() && matches_.size() < most_matches) {
    const int cell = frontier_.top().second;
    frontier_.pop();
    const Cell& state = cells_.pixels[cell];
    if (state.match >= 0 || state.tries >= kMaxTries) continue;
    const Forecast expected = forecast(cell);
    if (expected.support > (state.tries ? state.support + 1 : 0)) attempt(cell, expected);
  }
}

bool Growth::contract() {
  // A match goes if most of its neighbours place it elsewhere, or it them.
  std::vector<int> doubtful;
  for (const Match& match : matches_) {
    const int cell = cell_at(match.map.from);
    float vote = 0;
    each_neighbour(cell, [&](int other, float nearness) {
      const int index = cells_.pixels[other].match;
      if (index < 0) return;
      const Match& neighbour = matches_[index];
      const float error = disagreement(match.map, neighbour.map) + disagreement(neighbour.map, match.map);
      vote += (error < TUNE(CONTRACT, 0.6) * pitch_ ? 1 : -1) * nearness * (0.05f + std::abs(notes_[index].evidence));
    });
    if (vote < 0) doubtful.push_back(cell);
  }
  for (int cell : doubtful) {
    const int index = std::exchange(cells_.pixels[cell].match, -1);
    if (index + 1 < int(matches_.size())) {
      matches_[index] = matches_.back(), notes_[index] = notes_.back();
      cells_.pixels[cell_at(matches_[index].map.from)].match = index;
    }
    matches_.pop_back(), notes_.pop_back();
    cells_.pixels[cell].support = 0;
    frontier_.emplace(0.f, cell);
  }
  return !doubtful.empty();
}

void Growth::explore() {
  for (int round = 0; round < kMaxRounds; ++round) {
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

void Growth::weigh() {
  // Chance matches, as of one line of print with another, form jittery chains between regions that
  // failed. True ones are surrounded by neighbours that agree to a fraction of a pixel.
  for (size_t i = 0; i < matches_.size(); ++i) {
    Match& match = matches_[i];
    if (notes_[i].evidence == 0) continue;
    float agreeing = 0, refuting = 0;
    each_neighbour(cell_at(match.map.from), [&](int other, float nearness) {
      const Cell& cell = cells_.pixels[other];
      if (cell.match < 0) {
        refuting += nearness * cell.refuted;
        return;
      }
      const LocalMap& map = matches_[cell.match].map;
      const float error = (disagreement(match.map, map) + disagreement(map, match.map)) / (2 * step_);
      agreeing += nearness * ramp(error, TUNE(AG1, 2), TUNE(AG0, 0.5)) * std::min(1.f, TUNE(AGP, 0.4) + std::abs(notes_[cell.match].evidence));
    });
    match.weight = notes_[i].evidence * (agreeing + TUNE(CTX0, 0.2)) / (agreeing + TUNE(CTXR, 1) * refuting + TUNE(CTX1, 1));
  }
  evidence_ = evidence_of(matches_);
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

int level_for(const ViewGraph::Silhouette& silhouette, const LocalMap& map, const Pyramid& frame) {
  const float scale = map.scale();
  const float in_sight = std::min(silhouette.area, float(frame.width()) * frame.height() / square(scale));
  const float step = std::max(TUNE(LSTEP, 1.1) / scale, std::sqrt(in_sight / TUNE(LCELLS, 400)) / Growth::kPitch);
  return std::clamp(int(std::lround(Pyramid::level_for(step))), 0, 10);
}

}  // namespace gam
