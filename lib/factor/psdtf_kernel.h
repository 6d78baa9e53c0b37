#pragma once

// The inner loop of PSDTF: for each frame, blend the bases into a covariance and invert it.
//
// A symmetric matrix is stored as the square tiles of its lower triangle, row after row. Tiles on
// the diagonal are stored whole. Every array of tiles is aligned to 64 bytes.

#include <cstddef>

namespace stemfill {

constexpr std::ptrdiff_t kTileSide = 16;
constexpr std::ptrdiff_t kTileArea = kTileSide * kTileSide;

/// Where a tile starts, for column <= row. With column 0, it is the size of `row` rows of tiles.
constexpr std::ptrdiff_t tile_offset(std::ptrdiff_t row, std::ptrdiff_t column) {
  return (row * (row + 1) / 2 + column) * kTileArea;
}

/// Frames x with covariances Y = sum of activation x basis. Arrays have one column for each frame.
struct PsdtfFrames {
  std::ptrdiff_t tiles;  ///< along a matrix's side
  std::ptrdiff_t rank;
  std::ptrdiff_t count;
  const float* bases;        ///< `rank` matrices
  const float* activations;  ///< rank x count
  const float* data;         ///< side x count

  float* solutions;          ///< side x count: Y^-1 x
  double* log_determinants;  ///< of each Y
  float* traces;             ///< rank x count: trace(basis Y^-1); or null
  float* inverse_sums;       ///< `rank` matrices, to which activation x Y^-1 is added; or both null
};

void solve_frames(const PsdtfFrames& frames);

}  // namespace stemfill
