#pragma once

#include "shape/shape_model.hpp"

namespace gam {

/// Which edges of an image already belong to something. No edge serves two parts or instances.
class Claims {
 public:
  Claims(int width, int height) : taken_(width / kCell + 2, height / kCell + 2) {}

  /// Marks the edges that agreed with the fit.
  void add(const ShapeFit& fit);

  /// The fit's agreement for each point, with 0 where its edge is taken.
  std::vector<float> unclaimed(const ShapeFit& fit) const;

 private:
  static constexpr int kCell = 4;

  /// A bit for each eighth of a turn that a claimed edge faces.
  Plane<uint8_t> taken_;
};

}  // namespace gam
