// Part of kernels.cpp: loops over image rows.
#pragma once

#include "simd/kernels.hpp"
#include "simd/lanes.hpp"

namespace gam {
namespace {

void grey_row(const uint8_t* __restrict bgr, int width, uint16_t* __restrict out) {
  for (int x = 0; x < width; ++x) {
    out[x] = uint16_t(15 * bgr[3 * x] + 75 * bgr[3 * x + 1] + 38 * bgr[3 * x + 2]);
  }
}

void blur_row(const uint16_t* const* rows, const float* taps, int width, float* scratch,
              uint16_t* out) {
  static_assert(kBlurTaps == 7);
  const float t0 = taps[0], t1 = taps[1], t2 = taps[2], t3 = taps[3];
  const uint16_t *r0 = rows[0], *r1 = rows[1], *r2 = rows[2], *r3 = rows[3], *r4 = rows[4],
                 *r5 = rows[5], *r6 = rows[6];
  float* line = scratch + 3;
  cover(0, width, [&](int x) {
    store(line + x, t0 * (load(r0 + x) + load(r6 + x)) + t1 * (load(r1 + x) + load(r5 + x)) +
                        t2 * (load(r2 + x) + load(r4 + x)) + t3 * load(r3 + x));
  });
  for (int i = 1; i <= 3; ++i) {
    line[-i] = line[0];
    line[width - 1 + i] = line[width - 1];
  }
  cover(0, width, [&](int x) {
    const float* p = line + x;
    store(out + x, t0 * (load(p - 3) + load(p + 3)) + t1 * (load(p - 2) + load(p + 2)) +
                       t2 * (load(p - 1) + load(p + 1)) + t3 * load(p));
  });
}

void hessian_row(const uint16_t* row, int width, float* out) {
  cover(1, width - 1, [&](int x) {
    const uint16_t *p = row + x, *up = p - width, *down = p + width;
    const Floats twice = 2 * load(p);
    const Floats xx = load(p - 1) + load(p + 1) - twice, yy = load(up) + load(down) - twice;
    const Floats xy = 0.25f * (load(down + 1) - load(down - 1) - load(up + 1) + load(up - 1));
    store(out + x, abs(xx * yy - xy * xy));
  });
}

int peaks_row(const float* above, const float* row, const float* below, int width, float floor,
              int* columns) {
  int count = 0;
  cover(2, width - 2, [&](int x) {
    const Floats before =
        max(max(load(above + x - 1), load(above + x)), max(load(above + x + 1), load(row + x - 1)));
    const Floats after =
        max(max(load(below + x - 1), load(below + x)), max(load(below + x + 1), load(row + x + 1)));
    const Floats here = load(row + x);
    const Ints peak = (here > max(before, splat(floor))) & (here >= after);
    if (!any(peak)) return;
    for (int i = 0; i < kLanes; ++i) {
      if (peak[i] && (count == 0 || columns[count - 1] < x + i)) columns[count++] = x + i;
    }
  });
  return count;
}

}  // namespace
}  // namespace gam
