#include "matching/seeds.hpp"

namespace gam {
namespace {

/// Seeds within so many pixels agree if their positions and linear maps do, within these shares.
constexpr float kReach = 60, kPositionShare = 0.3f, kLinearShare = 0.6f;

/// What any agreeing seed adds to the support, and the support from which a seed is tried.
constexpr float kAgreement = 0.1f, kLeastSupport = 0.25f;

/// Further neighbours, which stand for chance and make up for repeats.
constexpr int kSpareNeighbours = 4;

/// The same model keypoint comes back from several simulated tilts.
bool repeats(const Seed& a, const Seed& b) {
  return a.view == b.view && (a.map.linear * (a.map.from - b.map.from)).norm() < a.sigma;
}

bool agree(const Seed& a, const Seed& b) {
  const Vec2 apart = b.map.to - a.map.to;
  const Mat2 mean = (a.map.linear + b.map.linear) / 2;
  const float distance = apart.squaredNorm();
  // Few agree, so one branch for all three is nearly always foreseen.
  return ((mean * (b.map.from - a.map.from) - apart).squaredNorm() <
          square(kPositionShare) * distance) &
         ((a.map.linear - b.map.linear).squaredNorm() < square(kLinearShare) * mean.squaredNorm()) &
         (distance > square(1.5f * std::min(a.sigma, b.sigma)));
}

/// Adds to each seed of one view the support of the nearby seeds whose maps agree with it.
void add_support(std::vector<Seed>& seeds) {
  std::stable_sort(seeds.begin(), seeds.end(),
                   [](const Seed& a, const Seed& b) { return a.map.to.x() < b.map.to.x(); });
  // Going leftwards, each band of the frame lists the seeds that have been passed.
  const auto band_of = [](float y) { return size_t(std::max(y, 0.f) / kReach); };
  std::vector<std::vector<int>> bands;
  std::vector<float> added(seeds.size());
  for (int i = int(seeds.size()) - 1; i >= 0; --i) {
    const Seed& a = seeds[i];
    const float reach = std::max(kReach, 12 * a.sigma), y = a.map.to.y();
    bands.resize(std::max(bands.size(), band_of(y + reach) + 1));
    for (size_t band = band_of(y - reach); band <= band_of(y + reach); ++band) {
      for (auto j = bands[band].rbegin(); j != bands[band].rend(); ++j) {
        const Seed& b = seeds[*j];
        if (b.map.to.x() - a.map.to.x() >= reach) break;
        if (agree(a, b) && std::abs(b.map.to.y() - y) <= reach)
          added[i] += kAgreement + b.support, added[*j] += kAgreement + a.support;
      }
    }
    bands[band_of(y)].push_back(i);
  }
  for (size_t i = 0; i < seeds.size(); ++i) seeds[i].support += added[i];
}

}  // namespace

SeedFinder::SeedFinder(const Library& library, Workers& workers) : objects_(library.size()) {
  std::vector<const Descriptor*> all;
  for (size_t object = 0; object < library.size(); ++object) {
    for (size_t view = 0; view < library[object]->views.size(); ++view) {
      const View& data = *library[object]->views[view];
      sources_.push_back({int(object), int(view), int(all.size()), &data});
      for (size_t i = 0; i < data.features; ++i) all.push_back(data.descriptors + i);
    }
  }
  index_ = DescriptorIndex(all, workers);
}

std::vector<std::vector<Seed>> SeedFinder::find(const std::vector<Feature>& features,
                                                int neighbours, Workers& workers) const {
  struct Soft {
    int source = -1;
    Seed seed;
  };
  std::vector<Soft> soft(features.size() * neighbours);
  const auto pair_up = [&](size_t i, const DescriptorIndex::Neighbour* near, int count) {
    const Region& seen = features[i].region;
    Soft *first = &soft[i * neighbours], *last = first;
    for (int k = 0; k < count && last < first + neighbours; ++k) {
      const auto source =
          std::partition_point(sources_.begin(), sources_.end(),
                               [&](const Source& s) { return s.first_id <= near[k].id; }) -
          1;
      // The farthest neighbour stands for what chance gives.
      const float lead = 1 - std::sqrt((near[k].distance + 1.f) / (near[count - 1].distance + 1.f));
      const Soft next{
          int(source - sources_.begin()),
          {source->view,
           map_between(source->data->regions[near[k].id - source->first_id].region(), seen),
           scale_of(seen.axes), lead}};
      if (std::none_of(first, last, [&](const Soft& s) {
            return s.source == next.source && repeats(s.seed, next.seed);
          })) {
        *last++ = next;
      }
    }
  };
  index_.nearest(features, neighbours + kSpareNeighbours, workers, pair_up);

  std::vector<std::vector<Seed>> by_view(sources_.size()), by_object(objects_);
  for (const Soft& s : soft) {
    if (s.source >= 0) by_view[s.source].push_back(s.seed);
  }
  workers.each(by_view.size(), [&](size_t i) { add_support(by_view[i]); });
  for (size_t i = 0; i < by_view.size(); ++i) {
    std::copy_if(by_view[i].begin(), by_view[i].end(),
                 std::back_inserter(by_object[sources_[i].object]),
                 [](const Seed& seed) { return seed.support > kLeastSupport; });
  }
  for (auto& seeds : by_object) {
    std::stable_sort(seeds.begin(), seeds.end(),
                     [](const Seed& a, const Seed& b) { return a.support > b.support; });
  }
  return by_object;
}

}  // namespace gam
