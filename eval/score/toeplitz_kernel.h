#pragma once

#include <cstddef>

namespace stemfill {

/// A hyperbolic rotation of two columns, which keeps u uᵀ − v vᵀ: u ← (u − ρ v) / √(1 − ρ²), then
/// v ← √(1 − ρ²) v − ρ u. As in fast Givens rotations, the columns' scales are kept aside until the
/// step ends, which leaves u −= into_u v, then v −= into_v u.
struct HyperbolicRotation {
  double into_u;
  double into_v;
};

/// Columns of doubles that lie `stride` apart.
struct Columns {
  double* data;
  std::ptrdiff_t count;
  std::ptrdiff_t stride;

  [[nodiscard]] double* at(std::ptrdiff_t row, std::ptrdiff_t column) const {
    return data + column * stride + row;
  }
};

/// One step of the Schur algorithm, as found on its pivot rows.
struct SchurStep {
  Columns positive;                     ///< U
  Columns negative;                     ///< V, with as many columns as U
  Columns targets;                      ///< the right-hand sides
  const HyperbolicRotation* rotations;  ///< of U's column i with V's column j, at i * V.count + j
  const double* positive_scales;        ///< of each column after its rotations
  const double* negative_scales;
  const double* multipliers;  ///< of U's column i for target t, at i * targets.count + t
};

/// The kernel works on whole groups of this many rows, so columns must be padded.
inline constexpr std::ptrdiff_t kSchurRowGroup = 32;

/// For each column of U in turn: rotates it with every column of V, then subtracts a multiple of it
/// from every target. Touches the rows from `begin` up to `end`, rounded up to whole groups.
void apply_schur_step(const SchurStep& step, std::ptrdiff_t begin, std::ptrdiff_t end);

}  // namespace stemfill
