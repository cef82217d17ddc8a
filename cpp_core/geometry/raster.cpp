#include "geometry/raster.hpp"

namespace gam {

void rasterise(const Mesh& mesh, const Eigen::Isometry3f& camera_from_object, const Pinhole& camera,
               Raster& out) {
  const int width = out.depth.width, height = out.depth.height;
  out.face.resize(width, height);
  std::fill(out.face.pixels.begin(), out.face.pixels.end(), -1);
  // Inverse depth is linear in the image.
  std::vector<float>& nearness = out.depth.pixels;
  std::fill(nearness.begin(), nearness.end(), 0.f);
  std::vector<Vec3> projected;
  projected.reserve(mesh.vertices.size());
  for (const Vec3& vertex : mesh.vertices) {
    const Vec3 point = camera_from_object * vertex;
    const Vec2 pixel = camera.project(point).cwiseMax(-1e6f).cwiseMin(1e6f);
    projected.push_back(point.z() > 1e-5f ? Vec3(pixel.x(), pixel.y(), 1 / point.z())
                                          : Vec3::Zero());
  }
  for (size_t index = 0; index < mesh.faces.size(); ++index) {
    const Eigen::Vector3i& face = mesh.faces[index];
    const Vec3 &a = projected[face[0]], &b = projected[face[1]], &c = projected[face[2]];
    const Vec3 low = a.cwiseMin(b).cwiseMin(c), high = a.cwiseMax(b).cwiseMax(c);
    const int left = low.x() < 0 ? 0 : int(low.x() + 0.9999f);
    const int top = low.y() < 0 ? 0 : int(low.y() + 0.9999f);
    const int right = std::min(int(high.x()), width - 1),
              bottom = std::min(int(high.y()), height - 1);
    if (left > right || top > bottom || !(low.z() > 0)) continue;
    const Vec3 ab = b - a, ac = c - a;
    const float area = ab.x() * ac.y() - ab.y() * ac.x();
    if (std::abs(area) < 1e-9f) continue;
    for (int y = top; y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) {
        const float u = ((x - a.x()) * ac.y() - (y - a.y()) * ac.x()) / area;
        const float v = ((y - a.y()) * ab.x() - (x - a.x()) * ab.y()) / area;
        if (u < -1e-4f || v < -1e-4f || u + v > 1.0001f) continue;
        const float near = a.z() + u * ab.z() + v * ac.z();
        const size_t pixel = size_t(y) * width + x;
        if (near > nearness[pixel]) {
          nearness[pixel] = near;
          out.face.pixels[pixel] = int(index);
        }
      }
    }
  }
  for (float& value : nearness) value = value > 0 ? 1 / value : 0;
}

}  // namespace gam
