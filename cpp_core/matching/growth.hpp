#pragma once

#include <queue>

#include "matching/evidence.hpp"
#include "matching/options.hpp"

namespace gam {

/// Image exploration (section 4.1) from one start: dense matches of one view's coverage regions,
/// grown by alternating expansion and contraction.
class Growth {
 public:
  /// Coverage regions lie on a grid, this many patch steps apart.
  static constexpr float kPitch = 8;

  /// `level` sets the size of the regions. What `earlier` growths found is not matched again.
  Growth(const View& view, int view_index, int level, const Pyramid& frame,
         const std::vector<Growth>& earlier, const MatchOptions& options);

  /// Tries the coverage regions around a map's origin; `reach` 1 is the nearest alone.
  void plant(const LocalMap& map, int reach = 4);

  void explore();

  /// Explores only until it is clear that the start was good, and says whether it stopped there.
  bool probe();

  /// Also covers the plain regions that show the expected colours, and explores beyond them.
  void fill();

  /// The match of the coverage region nearest to a point of the view, or null.
  const Match* match_at(const Vec2& point) const;

  /// Whether this growth already holds that piece of the view at that place in the frame.
  bool holds(int view, const LocalMap& map) const;

  int view() const { return view_index_; }
  int level() const { return level_; }
  float evidence() const { return evidence_; }
  const Matches& matches() const { return matches_; }

 private:
  struct Cell {
    int match = -1;
    uint8_t tries = 0;
    uint8_t support = 0;   ///< Matched neighbours at the last try.
    bool refuted = false;  ///< It has texture that the frame does not show.
  };

  struct Photometry {
    float evidence;  ///< Of the region alone, before its neighbours are heard.
    Colour gain;
  };

  struct Prediction {
    LocalMap map;
    Colour gain = Colour::Zero();
    int support = 0;
  };

  Vec2 centre_of(int cell) const;
  int cell_at(const Vec2& point) const;
  template <typename Visit>
  void each_neighbour(int cell, const Visit& visit) const;

  Prediction prediction(int cell) const;
  LocalMap wide_prediction(const LocalMap& guess) const;
  void attempt(int cell, const Prediction& expected);
  bool match_texture(int cell, const Prediction& expected, ModelPatch& patch);
  void match_colour(int cell, const Prediction& expected, ModelPatch& patch);
  void accept(int cell, const Match& match, const Photometry& photometry);
  void expand(size_t most_matches);
  bool contract();
  void weigh();

  const MatchOptions* options_;
  const View* view_;
  const Pyramid* frame_;
  const std::vector<Growth>* earlier_;
  int view_index_, level_;
  float step_, pitch_;
  Vec2 origin_;
  float evidence_ = 0;
  bool filling_ = false;
  Plane<Cell> cells_;
  Matches matches_;
  std::vector<Photometry> photometry_;  ///< One for each match.
  std::priority_queue<std::pair<float, int>> frontier_;
};

template <typename Visit>
void Growth::each_neighbour(int cell, const Visit& visit) const {
  const int w = cells_.width;
  for (int offset : {-1, 1, -w, w}) visit(cell + offset, 1.f);
  for (int offset : {-w - 1, 1 - w, w - 1, w + 1}) visit(cell + offset, 0.5f);
}

/// How far `a` misplaces the origin of `b`, in view pixels.
inline float disagreement(const LocalMap& a, const LocalMap& b) {
  return (a.linear.inverse() * (b.to - a.to) - (b.from - a.from)).norm();
}

/// The level of the finest coverage regions that both images resolve under `map`. A large
/// object gets larger regions, so that it costs no more than a few hundred matches.
int level_for(const ViewGraph::Silhouette& silhouette, const LocalMap& map, const Pyramid& frame,
              const MatchOptions& options);

}  // namespace gam
