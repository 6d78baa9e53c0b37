#pragma once

#include <cstddef>

namespace stemfill {

/// Columns are padded to a multiple of this.
inline constexpr std::ptrdiff_t kDirectionalPadding = 16;

/// One step of expectation maximisation, in the letters of directional_nmf.h. The arrays are made
/// of columns of `rows` values, unless noted.
struct DirectionalStep {
  std::ptrdiff_t rows;
  std::ptrdiff_t frames;
  std::ptrdiff_t sources;
  std::ptrdiff_t rank;  ///< of each source
  const float* cells;   ///< for each frame, V and the three parts of s
  const float* bases;   ///< source by source; each sums to 1
  const float* places;  ///< three values for each source
  float* activations;   ///< a value for each basis, frame by frame; updated in place
  /// If it is null, so are the next two, and only the activations are updated. Otherwise
  /// sum_t h_kt V q_j / v_j is added to the column of basis k.
  float* basis_sums = nullptr;
  /// With w = sqrt(V) q_j / (1 - r_j s), sum w and sum w s are added to four values for source j.
  float* place_sums = nullptr;
  /// Gets sum_j v_j p_j / sum_j v_j, a column for each frame.
  float* evidence = nullptr;
};

void step_directional_nmf(const DirectionalStep& step);

}  // namespace stemfill
