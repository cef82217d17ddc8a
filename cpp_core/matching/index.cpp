#include "matching/index.hpp"

#include <numeric>
#include <random>

#include "simd/dispatch.hpp"

namespace gam {
namespace {

using Neighbour = DescriptorIndex::Neighbour;

constexpr int kLeafSize = 48;
constexpr int kRounds = 5;
/// In a large library, fewer samples fit each centre, so that about this many are taken in all.
constexpr size_t kMostSamples = 400'000, kLeastPerCentre = 16;

/// Branches and leaves that a query visits.
constexpr int kBranches = 4, kLeaves = 7;

constexpr Neighbour kOnlyGroup{0, 0};

DescriptorGroups one_group(const std::vector<Descriptor>& descriptors) {
  DescriptorGroups group(std::vector{int(descriptors.size())});
  for (size_t i = 0; i < descriptors.size(); ++i) group.set(0, int(i), descriptors[i], int(i));
  return group;
}

int nearest_centre(const Descriptor& query, const DescriptorGroups& centres) {
  Neighbour best{};
  centres.nearest(query, &kOnlyGroup, 1, 1, &best);
  return best.id;
}

struct Clusters {
  std::vector<Descriptor> centres;
  std::vector<std::vector<int>> members;
};

/// Seeded k-means, fitted on a sample of `ids`.
Clusters cluster(const std::vector<const Descriptor*>& all, const std::vector<int>& ids,
                 size_t count, Workers& workers) {
  std::vector<int> order = ids;
  std::mt19937 random(1);
  const size_t each =
      std::clamp<size_t>(kLeafSize * kMostSamples / all.size(), kLeastPerCentre, kLeafSize);
  const size_t samples = std::min(ids.size(), count * each);
  for (size_t i = 0; i < samples; ++i) std::swap(order[i], order[i + random() % (ids.size() - i)]);
  std::vector<Descriptor> sample(samples);
  for (size_t i = 0; i < samples; ++i) sample[i] = *all[order[i]];

  Clusters out{{sample.begin(), sample.begin() + count}, std::vector<std::vector<int>>(count)};
  std::vector<int> labels(ids.size());
  for (int round = 0; round < kRounds; ++round) {
    const DescriptorGroups centres = one_group(out.centres);
    workers.batched(samples, [&](size_t i) { labels[i] = nearest_centre(sample[i], centres); });
    std::vector<std::array<int, kDescriptorSize>> sums(count);
    std::vector<int> sizes(count);
    for (size_t i = 0; i < samples; ++i) {
      const Descriptor own = sample[i];
      for (int k = 0, *sum = sums[labels[i]].data(); k < kDescriptorSize; ++k) sum[k] += own[k];
      ++sizes[labels[i]];
    }
    for (size_t c = 0; c < count; ++c) {
      for (int k = 0; k < kDescriptorSize && sizes[c]; ++k) {
        out.centres[c][k] = uint8_t((sums[c][k] + sizes[c] / 2) / sizes[c]);
      }
    }
  }
  const DescriptorGroups centres = one_group(out.centres);
  workers.batched(
      ids.size(), [&](size_t i) { labels[i] = nearest_centre(*all[ids[i]], centres); }, 512);
  for (size_t i = 0; i < ids.size(); ++i) out.members[labels[i]].push_back(ids[i]);
  return out;
}

}  // namespace

DescriptorGroups::DescriptorGroups(const std::vector<int>& sizes) {
  for (int size : sizes)
    first_block_.push_back(first_block_.back() +
                           (size + kDescriptorsPerBlock - 1) / kDescriptorsPerBlock);
  DescriptorBlock empty{};
  std::fill_n(empty.bias, kDescriptorsPerBlock, kFarthest);
  blocks_.assign(first_block_.back(), empty);
  ids_.assign(blocks_.size() * kDescriptorsPerBlock, -1);
}

void DescriptorGroups::set(int group, int position, const Descriptor& descriptor, int id) {
  const int block = first_block_[group] + position / kDescriptorsPerBlock,
            lane = position % kDescriptorsPerBlock;
  int8_t entries[kDescriptorSize];
  int32_t bias = 0;
  for (int k = 0; k < kDescriptorSize; ++k) {
    entries[k] = int8_t(descriptor[k] - 64);
    bias += entries[k] * int16_t(entries[k] + 128);
  }
  for (int k = 0; k < kDescriptorSize / 4; ++k)
    std::copy_n(entries + 4 * k, 4, blocks_[block].entries[k][lane]);
  blocks_[block].bias[lane] = bias;
  ids_[size_t(block) * kDescriptorsPerBlock + lane] = id;
}

int DescriptorGroups::nearest(const Descriptor& query, const Neighbour* groups, int group_count,
                              int count, Neighbour* out) const {
  constexpr int kMaxBlocks = kMaxCompared / kDescriptorsPerBlock;
  int32_t bias = 0;
  for (uint8_t entry : query) bias += int16_t(entry - 64) * int16_t(entry - 64);
  uint32_t keys[kMaxCompared], least[kMaxNeighbours];
  int compared[kMaxBlocks], blocks = 0;
  for (const Neighbour* group = groups; group < groups + group_count; ++group) {
    const int first = first_block_[group->id],
              size = std::min(first_block_[group->id + 1] - first, kMaxBlocks - blocks);
    const uint32_t position = uint32_t(blocks) * kDescriptorsPerBlock;
    kernels().distance_keys(query.data(), bias, blocks_.data() + first, size, position,
                            keys + position);
    std::iota(compared + blocks, compared + blocks + size, first);
    blocks += size;
  }
  if (blocks == 0) return 0;
  count = std::min({count, kMaxNeighbours, blocks * kDescriptorsPerBlock});
  kernels().least_keys(keys, blocks, count, least);
  int found = 0;
  for (int i = 0; i < count; ++i) {
    const uint32_t position = least[i] % kMaxCompared;
    const int id = ids_[size_t(compared[position / kDescriptorsPerBlock]) * kDescriptorsPerBlock +
                        position % kDescriptorsPerBlock];
    if (id >= 0) out[found++] = {int32_t(least[i] >> kPositionBits), id};
  }
  return found;
}

DescriptorIndex::DescriptorIndex(const std::vector<const Descriptor*>& descriptors,
                                 Workers& workers) {
  if (descriptors.empty()) return;
  std::vector<int> ids(descriptors.size());
  std::iota(ids.begin(), ids.end(), 0);
  const size_t branch_count = size_t(std::ceil(std::sqrt(double(ids.size()) / kLeafSize)));
  const Clusters top = cluster(descriptors, ids, branch_count, workers);
  std::vector<Clusters> below(branch_count);
  workers.each(branch_count, [&](size_t b) {
    Workers alone(1);
    const auto& members = top.members[b];
    below[b] = cluster(descriptors, members, (members.size() + kLeafSize - 1) / kLeafSize, alone);
  });

  std::vector<int> leaf_counts, entry_counts, first_leaf;
  for (const Clusters& branch : below) {
    first_leaf.push_back(int(entry_counts.size()));
    leaf_counts.push_back(int(branch.centres.size()));
    for (const auto& members : branch.members) entry_counts.push_back(int(members.size()));
  }
  branches_ = one_group(top.centres);
  leaves_ = DescriptorGroups(leaf_counts), entries_ = DescriptorGroups(entry_counts);
  workers.each(branch_count, [&](size_t b) {
    for (int k = 0; k < leaf_counts[b]; ++k) {
      const int leaf = first_leaf[b] + k;
      leaves_.set(int(b), k, below[b].centres[k], leaf);
      int position = 0;
      for (int id : below[b].members[k]) entries_.set(leaf, position++, *descriptors[id], id);
    }
  });
}

void DescriptorIndex::nearest(const std::vector<Feature>& queries, int count, Workers& workers,
                              const Visit& visit) const {
  struct Route {
    size_t query;
    Neighbour leaves[kLeaves];
    int count;
  };
  std::vector<Route> routes(queries.size());
  workers.batched(queries.size(), [&](size_t i) {
    Neighbour branches[kBranches];
    const int found = branches_.nearest(queries[i].descriptor, &kOnlyGroup, 1, kBranches, branches);
    routes[i].query = i;
    routes[i].count =
        leaves_.nearest(queries[i].descriptor, branches, found, kLeaves, routes[i].leaves);
  });
  // Queries that are alike find each other's leaves in the cache.
  std::sort(routes.begin(), routes.end(),
            [](const Route& a, const Route& b) { return a.leaves[0].id < b.leaves[0].id; });
  workers.batched(routes.size(), [&](size_t i) {
    const Route& route = routes[i];
    Neighbour near[DescriptorGroups::kMaxNeighbours];
    visit(
        route.query, near,
        entries_.nearest(queries[route.query].descriptor, route.leaves, route.count, count, near));
  });
}

}  // namespace gam
