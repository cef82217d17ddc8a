// Vectors of GAM_LANES floats, for kernels.cpp alone. The compiler maps four lanes to SSE2 or NEON.
#pragma once

#include <cstdint>
#include <cstring>

#if GAM_LANES == 8
#include <immintrin.h>
#endif

namespace gam {
namespace {

constexpr int kLanes = GAM_LANES;
using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));
using Unsigned = uint32_t __attribute__((vector_size(4 * kLanes)));
using Words = int16_t __attribute__((vector_size(4 * kLanes)));
using Halves = uint16_t __attribute__((vector_size(4 * kLanes)));
using Shorts = uint16_t __attribute__((vector_size(2 * kLanes)));

inline Floats splat(float value) { return value - Floats{}; }
inline Floats to_floats(Ints v) { return __builtin_convertvector(v, Floats); }
inline Ints to_ints(Floats v) { return __builtin_convertvector(v, Ints); }

template <typename Vector>
inline Vector larger(Vector a, Vector b) {
  return a > b ? a : b;
}

template <typename Vector>
inline Vector smaller(Vector a, Vector b) {
  return a < b ? a : b;
}

/// These two give `b` where `a` is not a number.
inline Floats max(Floats a, Floats b) { return larger(a, b); }
inline Floats min(Floats a, Floats b) { return smaller(a, b); }
inline Floats abs(Floats v) { return max(v, -v); }

template <typename Vector>
inline Vector load_as(const void* from) {
  Vector v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

inline Floats load(const float* from) { return load_as<Floats>(from); }

inline void store(float* to, Floats v) { std::memcpy(to, &v, sizeof v); }

inline Floats lane_numbers() {
  Floats v{};
  for (int i = 0; i < kLanes; ++i) v[i] = float(i);
  return v;
}

#if GAM_LANES == 8

inline Floats load(const uint16_t* from) {
  return _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i*)from)));
}

inline void store(uint16_t* to, Floats v) {
  const __m256i ints = __m256i(to_ints(v + 0.5f));
  _mm_storeu_si128((__m128i*)to, _mm_packus_epi32(_mm256_castsi256_si128(ints),
                                                  _mm256_extracti128_si256(ints, 1)));
}

inline Floats sqrt(Floats v) { return _mm256_sqrt_ps(v); }
inline bool any(Ints mask) { return !_mm256_testz_si256(__m256i(mask), __m256i(mask)); }

inline uint32_t least_of(Unsigned v) {
  v = smaller(v, Unsigned(_mm256_permute2x128_si256(__m256i(v), __m256i(v), 1)));
  v = smaller(v, Unsigned(_mm256_shuffle_epi32(__m256i(v), 0x4e)));
  return smaller(v, Unsigned(_mm256_shuffle_epi32(__m256i(v), 0xb1)))[0];
}

/// In each word, the sum of the products of its two bytes. Those of `positive` lie in 0..127.
inline Words byte_dots(Words positive, Words any_sign) {
  return Words(_mm256_maddubs_epi16(__m256i(positive), __m256i(any_sign)));
}

/// The same for any signs, but without -128.
inline Words signed_byte_dots(Words a, Words b) {
  return byte_dots(Words(_mm256_abs_epi8(__m256i(a))),
                   Words(_mm256_sign_epi8(__m256i(b), __m256i(a))));
}

inline Ints pair_sums(Words v) { return Ints(_mm256_madd_epi16(__m256i(v), _mm256_set1_epi16(1))); }

inline float sum(Floats v) {
  __m128 half = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
  half += _mm_movehl_ps(half, half);
  return half[0] + half[1];
}

#else

inline Floats load(const uint16_t* from) {
  return to_floats(__builtin_convertvector(load_as<Shorts>(from), Ints));
}

inline void store(uint16_t* to, Floats v) {
  const Shorts shorts = __builtin_convertvector(to_ints(v + 0.5f), Shorts);
  std::memcpy(to, &shorts, sizeof shorts);
}

inline Floats sqrt(Floats v) {
  for (int i = 0; i < kLanes; ++i) v[i] = __builtin_sqrtf(v[i]);
  return v;
}

inline bool any(Ints mask) {
  int32_t bits = 0;
  for (int i = 0; i < kLanes; ++i) bits |= mask[i];
  return bits != 0;
}

inline uint32_t least_of(Unsigned v) {
  uint32_t least = v[0];
  for (int i = 1; i < kLanes; ++i) least = smaller(least, v[i]);
  return least;
}

inline Words byte_dots(Words a, Words b) {
  const auto low = [](Words v) { return Words(Halves(v) << 8) >> 8; };
  return low(a) * low(b) + (a >> 8) * (b >> 8);
}

inline Words signed_byte_dots(Words a, Words b) { return byte_dots(a, b); }
inline Ints pair_sums(Words v) { return (Ints(Unsigned(v) << 16) >> 16) + (Ints(v) >> 16); }

inline float sum(Floats v) {
  float total = 0;
  for (int i = 0; i < kLanes; ++i) total += v[i];
  return total;
}

#endif

/// The pixel at each index and its right neighbour, in one load.
inline void gather_pairs(const uint16_t* pixels, const uint32_t* index, Floats& left,
                         Floats& right) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
#if GAM_LANES == 8
  // Eight plain loads beat the gather instruction on AMD processors.
  const auto pair = [&](int lane) { return _mm256_set1_ps(load_as<float>(pixels + index[lane])); };
  const __m256 low = _mm256_blend_ps(_mm256_blend_ps(pair(0), pair(1), 0x02),
                                     _mm256_blend_ps(pair(2), pair(3), 0x08), 0x0c);
  const __m256 high = _mm256_blend_ps(_mm256_blend_ps(pair(4), pair(5), 0x20),
                                      _mm256_blend_ps(pair(6), pair(7), 0x80), 0xc0);
  const Ints pairs = Ints(_mm256_blend_ps(low, high, 0xf0));
#else
  Ints pairs{};
  for (int i = 0; i < kLanes; ++i) {
    pairs[i] = load_as<int32_t>(pixels + index[i]);
  }
#endif
  left = to_floats(pairs & 0xffff);
  right = to_floats((pairs >> 16) & 0xffff);
}

/// Calls `body(x)` for vectors that cover begin..end. The last one overlaps its predecessor, so the
/// range must be at least one vector long.
template <typename Body>
inline void cover(int begin, int end, const Body& body) {
  for (int x = begin; x + kLanes < end; x += kLanes) body(x);
  body(end - kLanes);
}

}  // namespace
}  // namespace gam
