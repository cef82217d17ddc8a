#include "outline/own_colours.hpp"

namespace gam {
namespace {

/// Other faces of the object are this much darker and lighter.
constexpr int kShades[] = {-36, -20, -12, -4, 4, 12, 20, 36};
/// From the outline, in sizes.
constexpr float kBeside[] = {0.1f, 0.16f, 0.24f, 0.32f, 0.42f, 0.54f, 0.66f, 0.8f};

void gather(const OutlineScene& scene, const Pixels& at, int shade, std::vector<Tone>& tones) {
  for (int i = 0; i < at.x.size(); ++i) {
    if (!(at.x[i] >= 0 && at.y[i] >= 0 && at.x[i] < scene.width() && at.y[i] < scene.height()))
      continue;
    const Tone tone = scene.tones()[0].row(int(at.y[i]))[int(at.x[i])];
    tones.push_back((tone & ~255u) | std::clamp(int(tone & 255) + shade, 0, 255));
  }
}

}  // namespace

void map_own_colours(const OutlineModel& model, const OutlineScene& scene,
                     const OutlineState& state, ColourMap& map) {
  const Viewpoint& view = model.viewpoint(state.viewpoint);
  const Projected surface(view.surface, kMaxPoints, state.pose, scene.camera()),
      outline(view.outline, kMaxPoints, state.pose, scene.camera());
  const Pixels normals = outline.across(state.pose, model.has_mesh);
  const float size = view.size() * pixels_per_unit(state.pose, model.has_mesh, scene.camera());
  std::vector<Tone> inside, outside;
  for (int shade : kShades) gather(scene, surface.at, shade, inside);
  for (float sizes : kBeside) gather(scene, outline.at.along(normals, sizes * size), 0, outside);
  const ColourHistogram around(outside, 1);
  map.build(scene, {inside, 1}, around.empty() ? scene.colours() : around, 0.5f);
}

}  // namespace gam
