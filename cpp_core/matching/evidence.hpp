// What one aligned region says about the presence of its object.
#pragma once

#include "matching/refine.hpp"

namespace gam {

/// The gradients of two aligned patches.
struct Detail {
  float correlation;  ///< After stretching both until all directions are equally strong.
  float weakest;      ///< The model's slope in its flattest direction, in deviations a step.
};

Detail compare_detail(const ModelPatch& patch);

/// 0 to 1: how unlikely it is that clutter gave this alignment. A straight edge or a smooth
/// gradient correlates with a great deal, so only detail that agrees in every direction counts.
float texture_evidence(const Detail& detail, float correlation);

/// The colours of a region on both sides of a match.
class ColourPair {
 public:
  ColourPair(const View& view, const Pyramid& frame, const LocalMap& map, float step);

  /// 0 to 1: whether a change of light or camera explains the hues. 1 if a side is mono.
  float agreement() const;

  /// Frame over view, for each channel.
  Colour gain() const;

  /// Whether the frame shows the view's colours under about that gain.
  bool follows(const Colour& gain) const;

 private:
  std::array<Colour, 16> model_, frame_;
  int count_ = 0;
  bool coloured_;
};

}  // namespace gam
