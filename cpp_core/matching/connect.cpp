#include "matching/connect.hpp"

#include <set>
#include <stdexcept>
#include <tuple>

#include "matching/explorer.hpp"

namespace gam {
namespace {

constexpr float kRegionsPerView = 300;
constexpr size_t kSeedsPerPair = 150;
constexpr MatchOptions kOptions;

/// A wrong track misleads every later recognition, so small growths are left out.
constexpr float kMinEvidence = 4;

std::vector<Growth> match_pair(const Model& model, int source, int target,
                               const std::vector<Seed>& seeds) {
  const View &view = *model.views[source], &other = *model.views[target];
  const float step =
      std::sqrt(model.graph->silhouette(source).area / kRegionsPerView) / Growth::kPitch;
  const int level = std::max(0, int(std::lround(Pyramid::level_for(step))));
  std::vector<Growth> growths;
  for (size_t i = 0; i < seeds.size() && i < kSeedsPerPair; ++i) {
    Seed seed = seeds[i];
    const auto holds = [&](const Growth& growth) { return growth.holds(source, seed.map); };
    if (std::any_of(growths.begin(), growths.end(), holds) ||
        !verify(view, other.image.get(), seed, kOptions))
      continue;
    Growth growth(view, source, level, other.image.get(), growths, kOptions);
    growth.plant(seed.map);
    growth.explore();
    if (growth.evidence() > kMinEvidence) growths.push_back(std::move(growth));
  }
  return growths;
}

/// Whether the matches close their loops through the views that are linked so far. A logo that is
/// printed on two sides matches well, but a third view that shows both sides exposes it.
bool closes_loops(const ViewGraph& graph, const Matches& matches, int target) {
  int vote = 0;
  for (const Match& match : matches) {
    const auto count = [&](int view, const Vec2& a, const Vec2& b) {
      vote += (a - b).norm() < 0.15f * graph.silhouette(view).reach ? 1 : -1;
    };
    for (const auto& first : graph.links_at(match.view, match.map.from)) {
      if (first.view == target) count(target, first.map(match.map.from), match.map.to);
    }
    for (const auto& second : graph.links_at(target, match.map.to)) {
      if (second.view == match.view) count(match.view, second.map(match.map.to), match.map.from);
      for (const auto& first : graph.links_at(match.view, match.map.from)) {
        if (first.view == second.view)
          count(first.view, first.map(match.map.from), second.map(match.map.to));
      }
    }
  }
  return vote >= 0;
}

}  // namespace

Connector::Connector(std::shared_ptr<const Model> model, int threads)
    : model_(std::move(model)), workers_(threads) {
  for (const auto& view : model_->views) {
    finders_.emplace_back(Library{std::make_shared<Model>(Model{{view}, nullptr})}, workers_);
  }
}

void Connector::explore(int target, const std::vector<int>& sources) {
  std::lock_guard lock(mutex_);
  const View& view = *model_->views.at(target);
  for (const int source : sources) {
    if (size_t(source) >= finders_.size()) throw std::out_of_range("no such view");
  }
  auto keypoints = detect_keypoints(view.image.get(), 0, view.image.get().height(), workers_);
  const auto off_object = [&](const Keypoint& k) { return view.inset_at(k.centre) < k.sigma; };
  keypoints.erase(std::remove_if(keypoints.begin(), keypoints.end(), off_object), keypoints.end());
  const auto features =
      describe(view.image.get(), thin_out(keypoints, 0, view.image.get().height(), 100), workers_);
  std::vector<std::vector<Piece>> found(sources.size());
  workers_.each(sources.size(), [&](size_t slot) {
    const int source = sources[slot];
    if (source == target) return;
    Workers alone(1);
    const auto seeds = finders_[source].find(features, 2, alone)[0];
    for (const Growth& growth : match_pair(*model_, source, target, seeds)) {
      Piece piece{target, 0, {}};
      for (const Match& match : growth.matches()) {
        if (view.inset_at(match.map.to) <= 0) continue;
        piece.matches.push_back(match);
        piece.quality += match.weight;
      }
      found[slot].push_back(std::move(piece));
    }
  });
  for (Piece& piece : flatten(found)) pieces_.push_back(std::move(piece));
}

std::vector<Matches> Connector::consistent_matches() {
  std::lock_guard lock(mutex_);
  std::stable_sort(pieces_.begin(), pieces_.end(),
                   [](const Piece& a, const Piece& b) { return a.quality > b.quality; });
  ViewGraph graph = *model_->graph;
  std::vector<Matches> kept(finders_.size());
  std::set<std::tuple<int, int, float, float>> taken;
  for (const Piece& piece : pieces_) {
    if (!closes_loops(graph, piece.matches, piece.target)) continue;
    for (const Match& m : piece.matches) {
      if (!taken.emplace(piece.target, m.view, m.map.from.x(), m.map.from.y()).second) continue;
      kept[piece.target].push_back(m);
      graph.add_link(m.view, {piece.target, m.map});
      graph.add_link(piece.target, {m.view, m.map.inverse()});
    }
  }
  return kept;
}

}  // namespace gam
