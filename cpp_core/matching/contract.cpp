// The part of a growth that doubts: matches are removed, and weighed, by their neighbours.
#include <utility>

#include "matching/growth.hpp"

namespace gam {
namespace {

/// Neighbours vouch for each other fully within the first error in steps, and not beyond the
/// second.
constexpr float kCloseError = 0.5f, kFarError = 2;

/// What a plain neighbour vouches for, and the share of its evidence that a lone match keeps.
constexpr float kPlainVoucher = 0.4f, kLoneShare = 0.2f;

}  // namespace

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
      const float error =
          disagreement(match.map, neighbour.map) + disagreement(neighbour.map, match.map);
      vote += (error < options_->max_disagreement * pitch_ ? 1 : -1) * nearness *
              (0.05f + std::abs(photometry_[index].evidence));
    });
    if (vote < 0) doubtful.push_back(cell);
  }
  for (int cell : doubtful) {
    const int index = std::exchange(cells_.pixels[cell].match, -1);
    if (index + 1 < int(matches_.size())) {
      matches_[index] = matches_.back(), photometry_[index] = photometry_.back();
      cells_.pixels[cell_at(matches_[index].map.from)].match = index;
    }
    matches_.pop_back(), photometry_.pop_back();
    cells_.pixels[cell].support = 0;
    frontier_.emplace(0.f, cell);
  }
  return !doubtful.empty();
}

void Growth::weigh() {
  // Chance matches, as of one line of print with another, form jittery chains between regions that
  // failed. True ones are surrounded by neighbours that agree to a fraction of a pixel.
  for (size_t i = 0; i < matches_.size(); ++i) {
    Match& match = matches_[i];
    if (photometry_[i].evidence == 0) continue;
    float agreeing = 0, refuting = 0;
    each_neighbour(cell_at(match.map.from), [&](int other, float nearness) {
      const Cell& cell = cells_.pixels[other];
      if (cell.match < 0) {
        refuting += nearness * cell.refuted;
        return;
      }
      const LocalMap& map = matches_[cell.match].map;
      const float error =
          (disagreement(match.map, map) + disagreement(map, match.map)) / (2 * step_);
      agreeing += nearness * ramp(error, kFarError, kCloseError) *
                  std::min(1.f, kPlainVoucher + std::abs(photometry_[cell.match].evidence));
    });
    match.weight = photometry_[i].evidence * (agreeing + kLoneShare) / (agreeing + refuting + 1);
  }
  evidence_ = evidence_of(matches_);
}

}  // namespace gam
