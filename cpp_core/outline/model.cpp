#include "outline/model.hpp"

#include <numeric>

namespace gam {
namespace {

constexpr int kViewpoints = 900, kTurns = 20;
/// A photo also stands for views this much wider and narrower.
constexpr float kStretch = 1.22f;

/// The directions from which every mesh is rendered, and the nearest to each.
struct Sphere {
  std::vector<Vec3> directions = sphere_directions(kViewpoints);
  std::vector<std::array<int, 8>> neighbours;

  Sphere() {
    for (const Vec3& own : directions) {
      std::vector<int> order(kViewpoints);
      std::iota(order.begin(), order.end(), 0);
      std::partial_sort(order.begin(), order.begin() + 9, order.end(), [&](int a, int b) {
        return own.dot(directions[a]) > own.dot(directions[b]);
      });
      std::copy_n(order.begin() + 1, 8, neighbours.emplace_back().begin());
    }
  }
};

const Sphere& sphere() {
  static const Sphere shared;
  return shared;
}

Mat2 rotation(float angle) { return Eigen::Rotation2Df(angle).toRotationMatrix(); }

OutlineTemplate make_template(const Viewpoint& view, int index, const Mat2& shape) {
  using T = OutlineTemplate;
  const auto flat = view.view_from_object.topRows<2>();
  T out{index, T::kSize / view.size() * shape, Vec2::Zero(), {}};
  out.origin = -out.from_view * (flat * view.outline.positions.colwise().mean().transpose());
  const Mat2 for_normals = shape.inverse().transpose();
  for (size_t i = 0; i < out.points.size(); ++i) {
    const size_t row = i % view.outline.size();
    const Vec2 at =
        out.origin + out.from_view * (flat * view.outline.positions.row(row).transpose());
    const Vec2 normal = for_normals * (flat * view.outline.normals.row(row).transpose());
    const auto steps = [](float pixels) {
      return int8_t(std::clamp<long>(std::lround(pixels / 2), -T::kMaxReach, T::kMaxReach));
    };
    const long direction =
        std::lround(std::atan2(normal.y(), normal.x()) * kOutlineDirections / (2 * kPi));
    out.points[i] = {steps(at.x()), steps(at.y()), uint8_t(direction & (kOutlineDirections - 1))};
  }
  return out;
}

}  // namespace

std::vector<Vec3> sphere_directions(int count) {
  std::vector<Vec3> directions;
  for (int index = 0; index < count; ++index) {
    const float z = 1 - (2 * index + 1.f) / float(count), turn = 2.399963f * float(index);
    const float ring = std::sqrt(1 - z * z);
    directions.emplace_back(ring * std::cos(turn), ring * std::sin(turn), z);
  }
  return directions;
}

OutlineModel::OutlineModel(Mesh mesh, std::vector<SurfacePoint> samples,
                           const std::vector<Vec3>& searched, Workers& workers)
    : has_mesh(true),
      group_size(10),
      mesh_(std::move(mesh)),
      samples_(std::move(samples)),
      viewpoints_(kViewpoints),
      rendered_(kViewpoints) {
  for (const Vec3& vertex : mesh_.vertices) radius = std::max(radius, vertex.norm());
  // A search soon reaches them all, and its first frame should not be the one to pay.
  if (!searched.empty()) workers.each(kViewpoints, [&](size_t i) { viewpoint(int(i)); });
  for (int turn = 0; turn < kTurns; ++turn) {
    for (const Vec3& direction : searched) {
      const int index = nearest_viewpoint(direction);
      if (viewpoint(index).outline.empty()) continue;
      templates.push_back(
          make_template(viewpoint(index), index, rotation(2 * kPi * turn / kTurns)));
    }
  }
  find_extremes();
}

OutlineModel::OutlineModel(std::vector<Viewpoint> photos, const std::vector<bool>& searched)
    : has_mesh(false), group_size(6), viewpoints_(std::move(photos)) {
  for (size_t index = 0; index < viewpoints_.size(); ++index) {
    const Viewpoint& view = viewpoints_[index];
    if (!searched[index] || view.outline.size() < kTemplatePoints) continue;
    const Mat2 scatter =
        view.outline.positions.leftCols<2>().transpose() * view.outline.positions.leftCols<2>();
    const Mat2 axes = rotation(std::atan2(2 * scatter(0, 1), scatter(0, 0) - scatter(1, 1)) / 2);
    // A long object needs finer turns.
    const int turns = 2 * int(std::ceil(4.5f * view.extent / view.size()));
    for (int turn = 0; turn < turns; ++turn) {
      for (float stretch : {1.f, kStretch, 1 / kStretch}) {
        const Mat2 along = Vec2(std::sqrt(stretch), 1 / std::sqrt(stretch)).asDiagonal();
        templates.push_back(make_template(
            view, int(index), rotation(2 * kPi * turn / turns) * axes * along * axes.transpose()));
      }
    }
  }
  find_extremes();
}

const Viewpoint& OutlineModel::viewpoint(int index) const {
  if (has_mesh) {
    std::call_once(rendered_[index], [&] {
      viewpoints_[index] = view_of_mesh(mesh_, samples_, radius, sphere().directions[index]);
    });
  }
  return viewpoints_[index];
}

int OutlineModel::nearest_viewpoint(const Vec3& direction, int start) const {
  const Sphere& all = sphere();
  float best = all.directions[start].dot(direction);
  for (int from = -1; from != start;) {
    from = start;
    for (int other : all.neighbours[from]) {
      if (const float cosine = all.directions[other].dot(direction); cosine > best) {
        best = cosine;
        start = other;
      }
    }
  }
  return start;
}

void OutlineModel::find_extremes() {
  for (const OutlineTemplate& own : templates) {
    const Viewpoint& view = viewpoint(own.viewpoint);
    fill += view.area / square(view.size()) / float(templates.size());
    if (const float metres = view.size() * (has_mesh ? 1 : view.metres); metres > 0) {
      least_metres = most_metres > 0 ? std::min(least_metres, metres) : metres;
      most_metres = std::max(most_metres, metres);
    }
  }
}

}  // namespace gam
