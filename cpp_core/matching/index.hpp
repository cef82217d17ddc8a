#pragma once

#include "matching/features.hpp"

namespace gam {

/// Approximate nearest descriptors, from two levels of k-means. Leaves keep their size as the
/// library grows, so a query costs about the square root of the number of descriptors.
class DescriptorIndex {
 public:
  struct Neighbour {
    int32_t distance;  ///< Squared.
    int32_t id;        ///< Position in the descriptors that the index was built from.
  };

  static constexpr int kMaxNeighbours = 32;

  DescriptorIndex() = default;
  DescriptorIndex(const std::vector<Descriptor>& descriptors, Workers& workers);

  /// Writes up to `count` neighbours, nearest first, and returns their number.
  int nearest(const Descriptor& query, int count, Neighbour* out) const;

 private:
  // Branch b owns leaves first_leaf_[b] to first_leaf_[b + 1]; leaves own entries likewise.
  std::vector<Descriptor> branches_, leaves_, entries_;
  std::vector<int> first_leaf_{0}, first_entry_{0}, ids_;
};

}  // namespace gam
