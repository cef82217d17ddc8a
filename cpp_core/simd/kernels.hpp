// The inner loops. kernels.cpp is compiled once per instruction set, and one copy is chosen at run
// time. This header stays free of inline code, which the linker could take from the wrong copy.
#pragma once

#include <cstdint>

namespace gam {

constexpr int kPatchSide = 16;
constexpr int kPatchSize = kPatchSide * kPatchSide;
constexpr int kBlurTaps = 7;
constexpr int kHistogramSize = 128;  ///< 4 x 4 places, 8 directions.
constexpr int kDescriptorSize = 64;

/// Samples on a grid whose coordinates run from -7.5 to 7.5. Its rim only serves the gradients.
struct alignas(32) Patch {
  float at[kPatchSize];
};

/// A model patch, ready for alignment.
struct Template {
  Patch weight;  ///< Sums to 1.
  Patch value;   ///< Weighted mean 0, weighted variance 1.
  Patch dx, dy;  ///< Gradients of `value`.
};

/// Weighted sums over a frame patch `p`. J holds the template's six affine derivatives.
struct Projection {
  float mean, variance;
  float value;        ///< Covariance of p and the template.
  float jacobian[6];  ///< Sum of J (p - mean).
};

/// Weighted products of gradients, each as xx, xy, yy.
struct GradientMoments {
  float model[3], frame[3], cross[3];
};

/// Shading changes no hue, so a step of hue counts this much more in an edge than one of
/// brightness.
constexpr float kHueGain = 3;
/// The change over two samples at which an edge has half its full strength.
constexpr float kHalfEdge = 12;

constexpr int kUnit = 64;       ///< The length of a unit gradient.
constexpr int kRun = 16;        ///< Positions of a shape that are scored at once.
constexpr int kCheckEvery = 8;  ///< Points between checks for an early end.

/// Whether a shape may be light on dark where it was dark on light: never, as a whole, or anywhere.
enum class Polarity { kUse, kIgnoreGlobal, kIgnoreLocal };

/// A shape's point, as an offset into the image and a unit gradient.
struct PlacedPoint {
  int32_t offset;
  int16_t dx, dy;
};

/// Four bytes a pixel: three channels of a tone, and the colour map.
struct TonePlane {
  const uint32_t* pixels;
  int width, height;
  float shrink;  ///< From the frame's pixels to its own.
};

/// Lists of points have room for this many, which is a multiple of every vector's length.
constexpr int kMaxPoints = 160;

/// Lines across an outline: their middles, and their steps.
struct Lines {
  const float *x, *y, *dx, *dy;
  const float* thickness;  ///< Of the object behind each, in steps.
  int count;
};

/// Outlines are searched at every second pixel, in tiles of so many positions.
constexpr int kTileColumns = 8, kTileRows = 4, kTile = kTileColumns * kTileRows;
constexpr int kTemplatePoints = 32, kMaxResponse = 7, kOutlineDirections = 16;
/// Responses are made for blocks of so many pixels a side, from these and a rim around them.
constexpr int kBlock = 32, kBlockRim = 4, kBlockWidth = kBlock + 2 * kBlockRim;

/// The edges and the colour map of a block and its rim, all in 127ths.
struct Block {
  int16_t strength[kBlockWidth * kBlockWidth];
  int16_t cosine[kBlockWidth * kBlockWidth], sine[kBlockWidth * kBlockWidth];
  int16_t colour[kBlockWidth * kBlockWidth];
};

/// One of eight directions across an edge.
struct Across {
  int16_t cosine, sine;  ///< Of the doubled angle, times 115.
  int side;              ///< From a pixel of a block to the one on the edge's outer side.
};

struct Kernels {
  const char* name;

  /// Colour (blue first) to grey in 1/128 levels.
  void (*grey_row)(const uint8_t* bgr, int width, uint16_t* out);
  /// One row of a separable blur. `scratch` holds width + kBlurTaps floats.
  void (*blur_row)(const uint16_t* const* rows, const float* taps, int width, float* scratch,
                   uint16_t* out);
  /// Magnitude of the Hessian's determinant, for columns 1 to width - 2.
  void (*hessian_row)(const uint16_t* row, int width, float* out);
  /// Columns at which `row` tops `floor` and its eight neighbours. Returns their number.
  int (*peaks_row)(const float* above, const float* row, const float* below, int width, float floor,
                   int* columns);

  /// Bilinear samples at (x, y) = map[0..1] + map[2..5] (u, v), clamped to the image.
  void (*sample)(const uint16_t* pixels, int width, int height, const float* map, Patch& out);
  /// Normalises `weight` and `value` and fills the gradients. Returns the former deviation.
  float (*prepare)(Template& model);
  /// J'WJ, row-major, and the weighted mean of J.
  void (*normal_matrix)(const Template& model, float* matrix, float* mean);
  void (*project)(const Template& model, const Patch& patch, Projection& out);
  void (*gradient_moments)(const Template& model, const Patch& patch, GradientMoments& out);

  /// Gradient magnitudes times `window`, and directions in turns from 0 to 1.
  void (*polar_gradients)(const Patch& patch, const Patch& window, Patch& magnitude, Patch& turns);
  /// Square roots of the normalised gradient histogram. `pooling` is 4 x kPatchSide.
  void (*histogram)(const Patch& patch, const float* pooling, float* out);
  /// `basis` is kHistogramSize x kDescriptorSize.
  void (*compress)(const float* histogram, const float* basis, float* out);
  /// Squared distances between descriptors whose entries lie in 0..127.
  void (*distances)(const uint8_t* query, const uint8_t* others, int count, int32_t* out);

  /// From BGR to the three channels of an EdgeImage.
  void (*opponent_row)(const uint8_t* bgr, int width, uint8_t* grey, uint8_t* red, uint8_t* blue);
  void (*halve_row)(const uint8_t* above, const uint8_t* below, int width, uint8_t* out);
  /// Sobel directions for columns 1 to width - 2; zero under the minimum contrast.
  void (*direction_row)(const uint8_t* row, int width, float min_contrast, int8_t* dx, int8_t* dy);
  /// Sums of dot products / 32 at kRun positions in a row. Gives up, and returns false, when all
  /// are under what is `needed` at a check.
  bool (*score_run)(const int8_t* dx, const int8_t* dy, const PlacedPoint* points, int count,
                    Polarity polarity, const int16_t* needed, int16_t* out);

  /// How well an outline point fits at or beside every second pixel, if it faces along `across` and
  /// if it faces against it. A colour map under `least_colour` still lets edges count by that much.
  void (*respond)(const Block& block, const Across& across, int16_t least_colour, uint8_t* along,
                  uint8_t* against);
  /// For each position of a tile: the largest sum of look-ups among `count` templates, and which.
  void (*best_templates)(const uint8_t* responses, const int32_t* offsets, int count, uint8_t* sums,
                         uint8_t* members);
  /// Bilinear samples, clamped to the plane. Each of the four channels fills kMaxPoints of `out`.
  void (*sample_tones)(const TonePlane& plane, const float* x, const float* y, int count,
                       float* out);
  /// Where colour and edges put the outline on each line, in steps, and the inverse variance.
  void (*locate_edges)(const TonePlane& plane, const Lines& lines, float colour_weight,
                       float edge_weight, float* offsets, float* precisions);
};

extern const Kernels kScalarKernels, kPortableKernels, kAvx2Kernels;

}  // namespace gam
