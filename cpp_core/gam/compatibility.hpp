// Sections 5.1 and 5.2: transfer between views, and the compatibility of two GAMs.
#pragma once

#include "gam/options.hpp"
#include "gam/view_graph.hpp"

namespace gam {

struct Gam {
  int view;
  std::vector<int> members;      ///< Positions in the object's matches.
  float size;                    ///< The members' summed weights.
  std::vector<LocalMap> spread;  ///< A few members from all over the GAM, which stand for it.
  LocalMap overall;              ///< The best single affine map, from the GAM's centre.
  std::vector<float> shown;      ///< For each view, the share of `spread` that tracks carry there.
};

/// Groups each view's matches. Largest GAM first.
std::vector<Gam> build_gams(const ViewGraph& graph, const Matches& matches, float frame_size,
                            const GroupOptions& options = {});

/// The maps, as if they had been matched from view `to`. Those that no track carries are left out.
std::vector<LocalMap> transfer(const ViewGraph& graph, const std::vector<LocalMap>& maps, int from,
                               int to);

/// The share of triples, one region from one set and two from the other, that keep their sidedness.
float sidedness(const std::vector<LocalMap>& a, const std::vector<LocalMap>& b,
                const GroupOptions& options = {});

/// From -1, for GAMs that cannot belong to one instance, through 0, if nothing is known, to 1.
float compatibility(const ViewGraph& graph, const Gam& a, const Gam& b,
                    const GroupOptions& options = {});

}  // namespace gam
