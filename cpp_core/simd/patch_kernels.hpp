// Part of kernels.cpp: sampling and aligning patches.
#pragma once

#include "simd/kernels.hpp"
#include "simd/lanes.hpp"

namespace gam {
namespace {

constexpr float kPatchCentre = (kPatchSide - 1) / 2.f;

/// Calls `body(index, u, v)` for each vector of the rows that are `rim` or more from the edge.
template <typename Body>
inline void over_patch(int rim, const Body& body) {
  for (int column = 0; column < kPatchSide; column += kLanes) {
    const Floats u = lane_numbers() + (float(column) - kPatchCentre);
    Floats v = splat(float(rim) - kPatchCentre);
    for (int row = rim; row < kPatchSide - rim; ++row, v += 1) {
      body(row * kPatchSide + column, u, v);
    }
  }
}

// In the outer columns these wrap around to another row; the weights there are zero.
inline Floats gradient_x(const Patch& p, int i) {
  return 0.5f * (load(p.at + i + 1) - load(p.at + i - 1));
}
inline Floats gradient_y(const Patch& p, int i) {
  return 0.5f * (load(p.at + i + kPatchSide) - load(p.at + i - kPatchSide));
}

void sample(const uint16_t* pixels, int width, int height, const float* map, Patch& out) {
  const Floats last_x = splat(float(width) - 1.01f), last_y = splat(float(height) - 1.01f);
  const float x0 = map[0], y0 = map[1], xu = map[2], xv = map[3], yu = map[4], yv = map[5];
  // Addresses first, so that the loads need not wait for them.
  Patch fx, fy;
  uint32_t index[kPatchSize];
  over_patch(0, [&](int i, Floats u, Floats v) {
    const Floats x = min(max(x0 + xu * u + xv * v, Floats{}), last_x);
    const Floats y = min(max(y0 + yu * u + yv * v, Floats{}), last_y);
    const Ints column = to_ints(x), row = to_ints(y), offset = row * width + column;
    std::memcpy(index + i, &offset, sizeof offset);
    store(fx.at + i, x - to_floats(column));
    store(fy.at + i, y - to_floats(row));
  });
  for (int i = 0; i < kPatchSize; i += kLanes) {
    Floats a, b, c, d;
    gather_pairs(pixels, index + i, a, b);
    gather_pairs(pixels + width, index + i, c, d);
    const Floats top = a + load(fx.at + i) * (b - a), bottom = c + load(fx.at + i) * (d - c);
    store(out.at + i, (top + load(fy.at + i) * (bottom - top)) * (1.f / 128));
  }
}

float prepare(Template& model) {
  Floats weights{}, values{}, squares{};
  over_patch(1, [&](int i, Floats, Floats) {
    weights += load(model.weight.at + i);
    values += load(model.weight.at + i) * load(model.value.at + i);
  });
  const float share = 1 / (sum(weights) + 1e-9f), mean = sum(values) * share;
  over_patch(1, [&](int i, Floats, Floats) {
    const Floats w = load(model.weight.at + i) * share, t = load(model.value.at + i) - mean;
    store(model.weight.at + i, w);
    squares += w * t * t;
  });
  const float deviation = __builtin_sqrtf(sum(squares)), gain = 1 / (deviation + 1e-3f);
  over_patch(0, [&](int i, Floats, Floats) {
    store(model.value.at + i, (load(model.value.at + i) - mean) * gain);
  });
  over_patch(1, [&](int i, Floats, Floats) {
    store(model.dx.at + i, gradient_x(model.value, i));
    store(model.dy.at + i, gradient_y(model.value, i));
  });
  return deviation;
}

void normal_matrix(const Template& model, float* matrix, float* mean) {
  // J is (dx, dy) times (1, u, v), so each 3 x 3 block holds the moments of one gradient product.
  const Patch* gradients[2] = {&model.dx, &model.dy};
  for (int a = 0; a < 2; ++a) {
    for (int b = a; b < 2; ++b) {
      Floats m[6] = {}, first[3] = {};
      over_patch(1, [&](int i, Floats u, Floats v) {
        const Floats g = load(model.weight.at + i) * load(gradients[a]->at + i);
        const Floats p = g * load(gradients[b]->at + i), pu = p * u, pv = p * v;
        first[0] += g, first[1] += g * u, first[2] += g * v;
        m[0] += p, m[1] += pu, m[2] += pv, m[3] += pu * u, m[4] += pu * v, m[5] += pv * v;
      });
      constexpr int moment[3][3] = {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}};
      float sums[6];
      for (int k = 0; k < 6; ++k) sums[k] = sum(m[k]);
      for (int r = 0; r < 3; ++r) {
        mean[3 * a + r] = sum(first[r]);
        for (int c = 0; c < 3; ++c) {
          matrix[(3 * a + r) * 6 + 3 * b + c] = matrix[(3 * b + c) * 6 + 3 * a + r] =
              sums[moment[r][c]];
        }
      }
    }
  }
}

void project(const Template& model, const Patch& patch, Projection& out) {
  Floats total{}, squares{}, value{}, j[6] = {};
  over_patch(
      1, [&](int i, Floats, Floats) { total += load(model.weight.at + i) * load(patch.at + i); });
  const float mean = sum(total);
  over_patch(1, [&](int i, Floats u, Floats v) {
    const Floats p = load(patch.at + i) - mean, wp = load(model.weight.at + i) * p;
    const Floats x = wp * load(model.dx.at + i), y = wp * load(model.dy.at + i);
    squares += wp * p;
    value += wp * load(model.value.at + i);
    j[0] += x, j[1] += x * u, j[2] += x * v, j[3] += y, j[4] += y * u, j[5] += y * v;
  });
  out.mean = mean;
  out.variance = sum(squares);
  out.value = sum(value);
  for (int k = 0; k < 6; ++k) out.jacobian[k] = sum(j[k]);
}

void gradient_moments(const Template& model, const Patch& patch, GradientMoments& out) {
  Floats m[3] = {}, f[3] = {}, c[3] = {};
  over_patch(1, [&](int i, Floats, Floats) {
    const Floats w = load(model.weight.at + i);
    const Floats mx = load(model.dx.at + i), my = load(model.dy.at + i);
    const Floats fx = gradient_x(patch, i), fy = gradient_y(patch, i);
    m[0] += w * mx * mx, m[1] += w * mx * my, m[2] += w * my * my;
    f[0] += w * fx * fx, f[1] += w * fx * fy, f[2] += w * fy * fy;
    c[0] += w * mx * fx, c[1] += 0.5f * (w * mx * fy + w * my * fx), c[2] += w * my * fy;
  });
  for (int k = 0; k < 3; ++k) {
    out.model[k] = sum(m[k]), out.frame[k] = sum(f[k]), out.cross[k] = sum(c[k]);
  }
}

}  // namespace
}  // namespace gam
