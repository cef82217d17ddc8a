#include "matching/index.hpp"

#include <numeric>
#include <random>

#include "simd/dispatch.hpp"

namespace gam {
namespace {

using Neighbour = DescriptorIndex::Neighbour;

constexpr int kLeafSize = 48;
constexpr int kRounds = 5;
constexpr size_t kSamplesPerCentre = 48;

/// Branches and leaves that a query visits.
constexpr int kBranches = 4, kLeaves = 7;

/// The best few of a stream of candidates, in order.
class Shortlist {
 public:
  explicit Shortlist(int capacity) : capacity_(capacity) {}

  void scan(const Descriptor& query, const std::vector<Descriptor>& all, int begin, int end) {
    constexpr int kChunk = 128;
    int32_t distances[kChunk];
    for (; begin < end; begin += kChunk) {
      const int count = std::min(kChunk, end - begin);
      kernels().distances(query.data(), all[begin].data(), count, distances);
      for (int i = 0; i < count; ++i) {
        if (distances[i] < worst_) insert({distances[i], begin + i});
      }
    }
  }

  const Neighbour* begin() const { return best_; }
  const Neighbour* end() const { return best_ + size_; }

 private:
  void insert(Neighbour candidate) {
    int i = size_ < capacity_ ? size_++ : size_ - 1;
    for (; i > 0 && best_[i - 1].distance > candidate.distance; --i) best_[i] = best_[i - 1];
    best_[i] = candidate;
    if (size_ == capacity_) worst_ = best_[size_ - 1].distance;
  }

  Neighbour best_[DescriptorIndex::kMaxNeighbours] = {};
  int size_ = 0, capacity_;
  int32_t worst_ = INT32_MAX;
};

int nearest_centre(const Descriptor& query, const std::vector<Descriptor>& centres) {
  Shortlist best(1);
  best.scan(query, centres, 0, int(centres.size()));
  return best.begin()->id;
}

struct Clusters {
  std::vector<Descriptor> centres;
  std::vector<std::vector<int>> members;
};

/// Seeded k-means, fitted on a sample of `ids`.
Clusters cluster(const std::vector<Descriptor>& all, const std::vector<int>& ids, size_t count,
                 Workers& workers) {
  std::vector<int> sample = ids;
  std::mt19937 random(1);
  const size_t samples = std::min(ids.size(), count * kSamplesPerCentre);
  for (size_t i = 0; i < samples; ++i)
    std::swap(sample[i], sample[i + random() % (ids.size() - i)]);

  Clusters out{{}, std::vector<std::vector<int>>(count)};
  for (size_t c = 0; c < count; ++c) out.centres.push_back(all[sample[c]]);
  for (int round = 0; round < kRounds; ++round) {
    std::vector<std::array<int, kDescriptorSize>> sums(count);
    std::vector<int> sizes(count);
    for (size_t i = 0; i < samples; ++i) {
      const int c = nearest_centre(all[sample[i]], out.centres);
      for (int k = 0; k < kDescriptorSize; ++k) sums[c][k] += all[sample[i]][k];
      ++sizes[c];
    }
    for (size_t c = 0; c < count; ++c) {
      for (int k = 0; k < kDescriptorSize && sizes[c]; ++k) {
        out.centres[c][k] = uint8_t((sums[c][k] + sizes[c] / 2) / sizes[c]);
      }
    }
  }
  std::vector<int> labels(ids.size());
  workers.batched(ids.size(),
                  [&](size_t i) { labels[i] = nearest_centre(all[ids[i]], out.centres); });
  for (size_t i = 0; i < ids.size(); ++i) out.members[labels[i]].push_back(ids[i]);
  return out;
}

}  // namespace

DescriptorIndex::DescriptorIndex(const std::vector<Descriptor>& descriptors, Workers& workers) {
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

  branches_ = top.centres;
  entries_.reserve(ids.size());
  ids_.reserve(ids.size());
  for (const Clusters& branch : below) {
    leaves_.insert(leaves_.end(), branch.centres.begin(), branch.centres.end());
    first_leaf_.push_back(int(leaves_.size()));
    for (const auto& members : branch.members) {
      for (int id : members) entries_.push_back(descriptors[id]), ids_.push_back(id);
      first_entry_.push_back(int(entries_.size()));
    }
  }
}

int DescriptorIndex::nearest(const Descriptor& query, int count, Neighbour* out) const {
  Shortlist branches(kBranches), leaves(kLeaves), entries(std::clamp(count, 1, kMaxNeighbours));
  branches.scan(query, branches_, 0, int(branches_.size()));
  for (const Neighbour& b : branches) {
    leaves.scan(query, leaves_, first_leaf_[b.id], first_leaf_[b.id + 1]);
  }
  for (const Neighbour& l : leaves) {
    entries.scan(query, entries_, first_entry_[l.id], first_entry_[l.id + 1]);
  }
  int found = 0;
  for (const Neighbour& entry : entries) out[found++] = {entry.distance, ids_[entry.id]};
  return found;
}

}  // namespace gam
