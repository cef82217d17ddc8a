#pragma once

#include "matching/features.hpp"

namespace gam {

/// Groups of descriptors, ready to be compared with a query.
class DescriptorGroups {
 public:
  struct Neighbour {
    int32_t distance;  ///< Squared.
    int32_t id;
  };

  static constexpr int kMaxNeighbours = 32;
  /// A query looks at no more. Only thousands of equal descriptors make groups so large.
  static constexpr int kMaxCompared = 1 << kPositionBits;

  /// Makes room for groups of these sizes, which `set` then fills.
  explicit DescriptorGroups(const std::vector<int>& sizes = {});
  void set(int group, int position, const Descriptor& descriptor, int id);

  /// Writes up to `count` of the members of the `groups`, nearest first, and returns their number.
  int nearest(const Descriptor& query, const Neighbour* groups, int group_count, int count,
              Neighbour* out) const;

 private:
  std::vector<DescriptorBlock> blocks_;
  std::vector<int> first_block_{0};  ///< Of each group.
  std::vector<int> ids_;             ///< -1 where a group's last block is not full.
};

/// Approximate nearest descriptors, from two levels of k-means. Leaves keep their size as the
/// library grows, so a query costs about the square root of the number of descriptors.
class DescriptorIndex {
 public:
  /// Its id is the position in the descriptors that the index was built from.
  using Neighbour = DescriptorGroups::Neighbour;
  using Visit = std::function<void(size_t query, const Neighbour* nearest_first, int count)>;

  DescriptorIndex() = default;
  DescriptorIndex(const std::vector<const Descriptor*>& descriptors, Workers& workers);

  /// Visits up to `count` neighbours of each feature, from any thread and in any order.
  void nearest(const std::vector<Feature>& queries, int count, Workers& workers,
               const Visit& visit) const;

 private:
  /// One group of branches, a group of leaves for each branch, and one of entries for each leaf.
  DescriptorGroups branches_{std::vector{0}}, leaves_, entries_;
};

}  // namespace gam
