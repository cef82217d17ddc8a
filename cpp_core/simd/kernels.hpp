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

/// Descriptors, laid out so that a vector holds four entries of each. Entries are less 64.
constexpr int kDescriptorsPerBlock = 8;
struct alignas(32) DescriptorBlock {
  int8_t entries[kDescriptorSize / 4][kDescriptorsPerBlock][4];
  int32_t bias[kDescriptorsPerBlock];  ///< The sum of entry * (entry + 128).
};

/// A key holds a squared distance above so many bits of a position, and so sorts by the distance.
constexpr int kPositionBits = 14;
constexpr int32_t kFarthest = (1 << (32 - kPositionBits)) - 1;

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

/// At most so many points fit into the 16-bit sums of a run.
constexpr int kMaxSearchPoints = 30 * kCheckEvery;

/// A unit gradient, with x in the low byte and y in the high one.
using Direction = int16_t;

struct ShapePoints {
  float x[kMaxSearchPoints], y[kMaxSearchPoints];
  float normal_x[kMaxSearchPoints], normal_y[kMaxSearchPoints];
  int32_t channel_offset[kMaxSearchPoints];
};

/// The same under a linear map, in whole pixels. Points without a direction fill the last check.
struct PlacedPoints {
  int32_t x[kMaxSearchPoints], y[kMaxSearchPoints], offset[kMaxSearchPoints];
  /// Each holds a Direction twice, since a word takes longer to broadcast.
  uint32_t directions[kMaxSearchPoints];
  int32_t left, top, right, bottom;
};

/// Lines along which edges are sought, and what is found on them.
struct Crossings {
  static constexpr int kSize = 64;
  float x[kSize], y[kSize], normal_x[kSize], normal_y[kSize], min_contrast[kSize];
  int32_t channel[kSize];
  float distance[kSize];  ///< Along the normal.
  float contrast[kSize];  ///< Negative where the edge runs from light to dark; 0 if there is none.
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

/// The terms of a response, which is their sum / 1024.
struct ResponseWeights {
  int16_t least_colour;  ///< A colour map under this still lets edges count by that much.
  int16_t strength;      ///< Taken off the cosine between the doubled angles.
  int16_t edge, colour_step, bias;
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
  /// A key for each descriptor of `count` blocks, with positions from `first`. The query's entries
  /// lie in 0..127, and `bias` is the sum of (entry - 64) squared.
  void (*distance_keys)(const uint8_t* query, int32_t bias, const DescriptorBlock* blocks,
                        int count, uint32_t first, uint32_t* keys);
  /// The `wanted` least of the keys of `count` blocks, in order. There must be as many.
  void (*least_keys)(const uint32_t* keys, int count, int wanted, uint32_t* out);

  /// From BGR to the three channels of an EdgeImage.
  void (*opponent_row)(const uint8_t* bgr, int width, uint8_t* grey, uint8_t* red, uint8_t* blue);
  void (*halve_row)(const uint8_t* above, const uint8_t* below, int width, uint8_t* out);
  /// Sobel directions for columns 1 to width - 2; zero under the minimum contrast.
  void (*direction_row)(const uint8_t* row, int width, float min_contrast, Direction* out);
  /// `linear` is row-major, and `width` that of the directions' plane.
  void (*place_points)(const ShapePoints& points, int count, const float* linear, int width,
                       PlacedPoints& out);
  /// Sums of dot products / 32 at kRun positions in a row. Gives up, and returns false, when all
  /// are under what is `needed` at a check.
  bool (*score_run)(const Direction* image, const PlacedPoints& points, int count,
                    Polarity polarity, const int16_t* needed, int16_t* out);
  /// The nearest clear edges within about two pixels. `sign` is 1 or -1 for the polarity that they
  /// must have, or 0 for either. The lines beyond `count` must hold numbers too.
  void (*cross_edges)(const uint8_t* const* channels, int width, int height, int sign, int count,
                      Crossings& lines);

  /// How well an outline point fits at or beside every second pixel, if it faces along `across` and
  /// if it faces against it. A word holds a position and the three below it, so that one load
  /// serves a tile; the three rows of words above the block are written too. Rows are `pitch` bytes
  /// apart.
  void (*respond)(const Block& block, const Across& across, const ResponseWeights& weights,
                  uint8_t* along, uint8_t* against, int pitch);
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
