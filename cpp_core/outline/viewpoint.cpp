#include "outline/viewpoint.hpp"

#include <functional>

namespace gam {
namespace {

constexpr size_t kOutlinePoints = 96, kInnerPoints = 48, kSurfacePoints = 160;
constexpr int kRenderSide = 144;
/// Of the rendering camera, in radii of the object.
constexpr float kRenderDistance = 10;

struct PixelEdge {
  Vec2 position, normal;
  float weight = 1;
};

/// Up to `count` of the items, each the farthest from those before it.
template <typename Item, typename Position>
std::vector<Item> spread(const std::vector<Item>& items, size_t count, const Position& position) {
  const size_t stride = items.size() / (5 * count + 1) + 1,
               n = (items.size() + stride - 1) / stride;
  Eigen::ArrayXf xs(n), ys(n), gaps = Eigen::ArrayXf::Constant(n, 1e12f);
  for (size_t i = 0; i < n; ++i) {
    const Vec2 at = position(items[i * stride]);
    xs[i] = at.x(), ys[i] = at.y();
  }
  std::vector<Item> chosen;
  for (Eigen::Index next = 0; chosen.size() < std::min(count, n);) {
    chosen.push_back(items[next * stride]);
    gaps = gaps.min((xs - xs[next]).square() + (ys - ys[next]).square());
    next = std::find(gaps.data(), gaps.data() + n, gaps.maxCoeff()) - gaps.data();
  }
  return chosen;
}

std::vector<PixelEdge> spread_edges(const std::vector<PixelEdge>& edges, size_t count) {
  // The two sides of a thin object lie close, but both are needed.
  return spread(edges, count, [](const PixelEdge& e) -> Vec2 { return e.position + 3 * e.normal; });
}

/// The pixels of the mask beside its outside. Where the photo cuts it off, it has no outline.
std::vector<PixelEdge> rim_of(const Plane<uint8_t>& mask) {
  std::vector<PixelEdge> rim;
  for (int y = 1; y < mask.height - 1; ++y) {
    const uint8_t* row = mask.row(y);
    for (int x = 1, w = mask.width; x < w - 1; ++x) {
      if (!row[x] || (row[x - 1] && row[x + 1] && row[x - w] && row[x + w])) continue;
      Vec2 outward = Vec2::Zero();
      for (int dy = -3; dy <= 3; ++dy) {
        for (int dx = -3; dx <= 3; ++dx) {
          const int closeness = std::max(13 - dx * dx - dy * dy, 0);
          if (!mask.at(Vec2(x + dx, y + dy))) outward += float(closeness) * Vec2(dx, dy);
        }
      }
      if (outward.norm() > 20) rim.push_back({Vec2(x, y), outward.normalized()});
    }
  }
  return rim;
}

/// Fills the outline and the sizes. `lift` gives the point behind a pixel, at the depth of another.
void trace(const Plane<uint8_t>& mask, float unit,
           const std::function<Vec3(const Vec2&, const Vec2&)>& lift, Viewpoint& view) {
  const std::vector<PixelEdge> rim = rim_of(mask), chosen = spread_edges(rim, kOutlinePoints);
  view.area = square(unit) * float(std::count_if(mask.pixels.begin(), mask.pixels.end(),
                                                 [](uint8_t v) { return v; }));
  view.length = 1.11f * unit * float(rim.size());
  for (const PixelEdge& a : chosen) {
    for (size_t k = 0; k < std::min<size_t>(chosen.size(), 16); ++k) {
      view.extent = std::max(view.extent, unit * (a.position - chosen[k].position).norm());
    }
  }
  const float size = view.size() / unit;
  Outline& outline = view.outline;
  outline.resize(chosen.size());
  outline.thickness.resize(chosen.size());
  outline.ends.resize(chosen.size(), 2);
  Vec2 middle = Vec2::Zero();
  for (const PixelEdge& edge : chosen) middle += edge.position / float(chosen.size());
  for (size_t i = 0; i < chosen.size(); ++i) {
    const Vec2 &position = chosen[i].position, &normal = chosen[i].normal;
    float thickness = 1;
    while (thickness < size / 2 && mask.at(position - thickness * normal)) ++thickness;
    const Vec2 tangent = kRunOn * size * Vec2(-normal.y(), normal.x());
    const auto is_clear = [&](const Vec2& at) {
      return !mask.at(at) && !mask.at(at - 0.08f * size * normal) &&
             !mask.at(at + 0.08f * size * normal);
    };
    outline.positions.row(i) = lift(position + 0.45f * normal, position);
    outline.normals.row(i) = view.view_from_object.transpose().leftCols<2>() * normal;
    outline.thickness[i] = unit * thickness;
    outline.ends.row(i) << is_clear(position + tangent), is_clear(position - tangent);
    const float angle = std::atan2(position.y() - middle.y(), position.x() - middle.x());
    outline.sectors.push_back(
        uint8_t(int((angle / kPi + 1) * Outline::kSectors / 2) % Outline::kSectors));
  }
}

bool is_well_inside(const Plane<uint8_t>& mask, const Vec2& at, float margin) {
  return mask.at(at) && mask.at(at + Vec2(margin, 0)) && mask.at(at - Vec2(margin, 0)) &&
         mask.at(at + Vec2(0, margin)) && mask.at(at - Vec2(0, margin));
}

/// The ridges of `tensor`, which gives the energy of an edge and its doubled direction.
std::vector<PixelEdge> ridges(const Plane<uint8_t>& mask, int step, float margin, float least,
                              const std::function<Vec2(const Vec2&)>& tensor) {
  Plane<Vec2> tensors(mask.width / step, mask.height / step);
  Plane<float> energy(tensors.width, tensors.height);
  for (int y = 0; y < energy.height; ++y) {
    for (int x = 0; x < energy.width; ++x) {
      if (!is_well_inside(mask, float(step) * Vec2(x, y), margin)) continue;
      energy.row(y)[x] = (tensors.row(y)[x] = tensor(float(step) * Vec2(x, y))).norm();
    }
  }
  std::vector<PixelEdge> found;
  for (int y = 0; y < energy.height; ++y) {
    for (int x = 0; x < energy.width; ++x) {
      const float here = energy.row(y)[x];
      if (here < least) continue;
      const float angle = std::atan2(tensors.row(y)[x].y(), tensors.row(y)[x].x()) / 2;
      const Vec2 at(x, y), normal(std::cos(angle), std::sin(angle));
      const float before = energy.at(at - normal), after = energy.at(at + normal);
      if (here < before || here <= after || before == 0 || after == 0) continue;
      const float shift = (after - before) / (4 * here - 2 * (before + after));
      found.push_back({float(step) * (at + shift * normal), normal, here});
    }
  }
  // The strongest, since they are the likeliest to show again.
  std::stable_sort(found.begin(), found.end(),
                   [](const auto& a, const auto& b) { return a.weight > b.weight; });
  found.resize(std::min(found.size(), 3 * kInnerPoints));
  return spread_edges(found, std::min(kInnerPoints, found.size() / 2));
}

Vec2 doubled(const Eigen::Array3f& dx, const Eigen::Array3f& dy) {
  return {(dx * dx - dy * dy).sum(), 2 * (dx * dy).sum()};
}

Eigen::Array3f tone_at(const TonePlane& plane, const Vec2& at) {
  const Samples one(plane, {Column::Constant(1, at.x()), Column::Constant(1, at.y())});
  return {one[0][0], one[1][0], one[2][0]};
}

/// Masks are drawn a pixel or two off, so each point moves to the edge that its neighbours see too.
void snap(Outline& outline, const TonePlane& plane, const Vec2& centre, float size) {
  constexpr int kReach = 5;
  const float step = std::max(0.5f, size / 100);
  const Pixels at{outline.positions.col(0).array() + centre.x(),
                  outline.positions.col(1).array() + centre.y()};
  const Pixels normals{outline.normals.col(0), outline.normals.col(1)};
  Eigen::MatrixXf profiles(outline.size(), 2 * kReach + 1);
  for (int k = -kReach; k <= kReach; ++k) {
    const Column energy = Samples(plane, at.along(normals, (k + 1.5f) * step))
                              .energy(Samples(plane, at.along(normals, (k - 1.5f) * step)));
    profiles.col(k + kReach) = (outline.thickness < -2.5f * k * step)
                                   .select(0.f, energy.sqrt().sqrt() * (1 - 0.012f * float(k * k)));
  }
  for (size_t i = 0; i < outline.size(); ++i) {
    const Column apart =
        ((at.x - at.x[i]).square() + (at.y - at.y[i]).square()) / square(0.12f * size);
    const Column near =
        (normals.x * normals.x[i] + normals.y * normals.y[i] > 0.5f).select((-apart).exp(), 0.f);
    const Eigen::VectorXf sums = profiles.transpose() * near.matrix();
    int best = kReach;
    for (int k = 0; k <= 2 * kReach; ++k) best = sums[k] > sums[best] ? k : best;
    const float shift = step * float(best - kReach);
    outline.positions.row(i) += shift * outline.normals.row(i);
    outline.thickness[i] = std::max(outline.thickness[i] + 2 * shift, 1.f);
  }
}

SurfacePoints listed(const std::vector<SurfacePoint>& points) {
  SurfacePoints out;
  out.resize(points.size());
  out.tones.resize(points.size(), 3);
  for (size_t i = 0; i < points.size(); ++i) {
    out.positions.row(i) = points[i].position;
    out.normals.row(i) = points[i].normal;
    out.tones.row(i) = channels_of(points[i].tone);
  }
  return out;
}

void set_inner(const std::vector<PixelEdge>& edges,
               const std::function<Vec3(const PixelEdge&)>& lift, Viewpoint& view) {
  view.inner.resize(edges.size());
  for (size_t i = 0; i < edges.size(); ++i) {
    view.inner.positions.row(i) = lift(edges[i]);
    view.inner.normals.row(i) = view.view_from_object.transpose().leftCols<2>() * edges[i].normal;
  }
}

}  // namespace

Viewpoint view_of_photo(const ImageRef& image, const Plane<uint8_t>& mask, Vec2& centre) {
  std::vector<Vec2> pixels;
  centre = Vec2::Zero();
  for (int y = 0; y < mask.height; ++y) {
    for (int x = 0; x < mask.width; ++x) {
      if (mask.row(y)[x]) centre += pixels.emplace_back(x, y);
    }
  }
  centre /= float(std::max<size_t>(pixels.size(), 1));
  const auto lift = [&](const Vec2& pixel, const Vec2& = {}) {
    return Vec3(pixel.x() - centre.x(), pixel.y() - centre.y(), 0);
  };
  Viewpoint view;
  trace(mask, 1, lift, view);
  if (view.outline.empty()) return view;

  Workers alone(1);
  const auto tones = tone_pyramid(image, alone);
  const float size = view.size(), step = std::max(1.f, std::round(size / 50));
  snap(view.outline, plane_for(tones, size / 100), centre, size);
  const TonePlane fine = plane_for(tones, step),
                  coarse = plane_for(tones, std::sqrt(view.area) / 14);
  const auto tensor = [&](const Vec2& at) {
    const auto change = [&](const Vec2& way) -> Eigen::Array3f {
      return (tone_at(fine, at + way) - tone_at(fine, at - way)) * kEdgeGains;
    };
    return doubled(change({step, 0}), change({0, step}));
  };
  set_inner(
      ridges(mask, int(step), 2.5f * step, square(15), tensor),
      [&](const PixelEdge& edge) { return lift(edge.position); }, view);
  std::vector<SurfacePoint> surface;
  std::vector<Vec2> inside;
  for (float margin = std::max(2.5f, size / 16); inside.size() < pixels.size() / 4; margin -= 1) {
    inside.clear();
    std::copy_if(pixels.begin(), pixels.end(), std::back_inserter(inside),
                 [&](const Vec2& at) { return is_well_inside(mask, at, std::max(margin, 0.f)); });
  }
  for (const Vec2& at : spread(inside, kSurfacePoints, [](const Vec2& p) { return p; })) {
    const Eigen::Array3i tone = (tone_at(coarse, at) + 0.5f).cast<int>();
    surface.push_back({lift(at), Vec3::Zero(), Tone(tone[0] | tone[1] << 8 | tone[2] << 16)});
  }
  view.surface = listed(surface);
  const auto places = view.surface.positions.array();
  view.detail = detail_at(tones, {places.col(0) + centre.x(), places.col(1) + centre.y()},
                          std::sqrt(view.area));
  return view;
}

Viewpoint view_of_mesh(const Mesh& mesh, const std::vector<SurfacePoint>& samples, float radius,
                       const Vec3& direction) {
  Viewpoint view;
  const Vec3 right = direction.unitOrthogonal();
  view.view_from_object << right.transpose(), direction.cross(right).transpose(),
      direction.transpose();
  Eigen::Isometry3f camera_from_object(Eigen::Translation3f(0, 0, kRenderDistance * radius));
  camera_from_object.linear() = view.view_from_object;
  const Eigen::Isometry3f object_from_camera = camera_from_object.inverse();
  const float unit = 2 * radius / (kRenderSide - 8);
  const Pinhole camera{Vec2::Constant(kRenderDistance * radius / unit),
                       Vec2::Constant(kRenderSide / 2)};
  Raster raster{{kRenderSide, kRenderSide}, {}};
  rasterise(mesh, camera_from_object, camera, raster);
  Plane<uint8_t> mask(kRenderSide, kRenderSide);
  std::transform(raster.depth.pixels.begin(), raster.depth.pixels.end(), mask.pixels.begin(),
                 [](float z) { return z > 0; });
  const auto lift = [&](const Vec2& pixel, const Vec2& source) -> Vec3 {
    return object_from_camera * (raster.depth.at(source) * camera.ray(pixel));
  };
  trace(mask, unit, lift, view);

  // Steps and creases are where the depth's slope changes.
  const auto slope_change = [&](const Vec2& at, const Vec2& way) {
    const auto depth = [&](float k) { return raster.depth.at(at + k * way) / unit; };
    const float before = std::atan((depth(-1) - depth(-3)) / 2),
                after = std::atan((depth(3) - depth(1)) / 2);
    const float here = std::atan((depth(1) - depth(-1)) / 2);
    return Eigen::Array3f(after - before, 2 * here - before - after, 0);
  };
  const auto tensor = [&](const Vec2& at) {
    const Eigen::Array3f x = slope_change(at, {1, 0}), y = slope_change(at, {0, 1});
    const Eigen::Array3f down = slope_change(at, {0.75f, 0.75f}),
                         up = slope_change(at, {0.75f, -0.75f});
    return Vec2(x.square().sum() - y.square().sum(), down.square().sum() - up.square().sum());
  };
  const auto on_nearer_side = [&](const PixelEdge& edge) {
    const Vec2 a = edge.position + 1.2f * edge.normal, b = edge.position - 1.2f * edge.normal;
    return lift(edge.position,
                mask.at(a) && (raster.depth.at(a) < raster.depth.at(b) || !mask.at(b)) ? a : b);
  };
  set_inner(ridges(mask, 2, 4, square(0.6f), tensor), on_nearer_side, view);

  std::vector<SurfacePoint> visible;
  for (size_t i = 0; i < samples.size() && visible.size() < 4 * kSurfacePoints; ++i) {
    const Vec3 point = camera_from_object * samples[i].position;
    const Vec2 pixel = camera.project(point);
    const float facing = samples[i].normal.dot(direction);
    if (std::abs(facing) < 0.25f || std::abs(point.z() - raster.depth.at(pixel)) > 3 * unit ||
        !is_well_inside(mask, pixel, 2))
      continue;
    visible.push_back(samples[i]);
    if (facing > 0) visible.back().normal *= -1;
  }
  view.surface = listed(spread(visible, kSurfacePoints, [&](const SurfacePoint& p) {
    return camera.project(camera_from_object * p.position);
  }));
  return view;
}

}  // namespace gam
