#pragma once

#include <memory>

#include "base/stopwatch.hpp"
#include "gam/compatibility.hpp"

namespace gam {

/// A winning configuration: one instance of an object, if its evidence is enough.
struct Instance {
  int object = 0;
  std::vector<int> gams;       ///< Positions among the object's GAMs.
  float score = 0;             ///< Equation 2.
  float evidence = 0;          ///< The GAMs' weights, with each place in the frame counted once.
  Vec2 centre = Vec2::Zero();  ///< Of the whole object, hidden parts included.
  float reach = 0;             ///< Its radius in the frame.
  bool accepted = false;
};

struct FrameScores {
  std::vector<std::vector<Gam>> gams;  ///< For each object.
  std::vector<Instance> instances;     ///< Also those that were too weak or lost to another.
  Stats stats;
};

struct ObjectMatches {
  std::shared_ptr<const ViewGraph> graph;
  Matches matches;
};

/// The second stage: from region matches to instances.
FrameScores score(const std::vector<ObjectMatches>& objects, int width, int height,
                  const GroupOptions& options = {});

/// Sets the pixels that an instance's matches cover on the object.
void paint(const ObjectMatches& object, Plane<uint8_t>& mask);

}  // namespace gam
