#pragma once

#include <optional>

#include "matching/growth.hpp"
#include "matching/seeds.hpp"

namespace gam {

/// Explores one frame for one object. It picks views actively: once a view has matched, seeds in
/// the same place are skipped, and the region tracks say which other views to try, and where.
class Explorer {
 public:
  /// The beginning of a growth from one seed.
  struct Probe {
    Seed seed;
    std::optional<Growth> growth;
    bool unfinished = false;
  };

  Explorer(const Model& model, const Pyramid& frame, const MatchOptions& options)
      : model_(model), frame_(frame), options_(options) {}
  Explorer(const Explorer&) = delete;

  bool worth_trying(const Seed& seed) const;

  /// Changes nothing, so many seeds can be probed at once.
  void run(Probe& probe) const;

  /// Completes the probe's growth, unless another has covered its place meanwhile.
  void finish(Probe& probe);

  /// A growth to plant, explore and `keep`, with regions `coarser` levels above the finest.
  Growth start(int view, const LocalMap& map, int coarser = 0) const;
  bool keep(Growth growth);

  /// Tries the views that the tracks predict from one of the growths.
  void hand_over(size_t growth, int most_views);

  /// Whether a convincing growth covers this point of the frame.
  bool claimed(const Vec2& point) const;

  const Model& model() const { return model_; }
  const Pyramid& frame() const { return frame_; }
  const MatchOptions& options() const { return options_; }
  const std::vector<Growth>& growths() const { return growths_; }

 private:
  bool held(int view, const LocalMap& map) const;
  void claim(const Growth& growth);

  const Model& model_;
  const Pyramid& frame_;
  const MatchOptions& options_;
  std::vector<Growth> growths_;
  Plane<uint8_t> claims_;
};

/// Refines a seed at its own scale. False if the images disagree there.
bool verify(const View& view, const Pyramid& frame, Seed& seed, const MatchOptions& options);

}  // namespace gam
