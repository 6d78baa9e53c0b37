#pragma once

#include <cstddef>

namespace stemfill {

/// A hyperbolic rotation of two columns u and v, which keeps u uᵀ − v vᵀ.
struct HyperbolicRotation {
  double reflection;  ///< ρ, inside (−1, 1)
  double shrink;      ///< √(1 − ρ²)
  double stretch;     ///< 1 / shrink
};

/// Columns of doubles that lie `stride` apart.
struct Columns {
  double* data;
  std::ptrdiff_t count;
  std::ptrdiff_t stride;
};

/// One step of the Schur algorithm, as found on its pivot rows.
struct SchurStep {
  Columns positive;                     ///< U
  Columns negative;                     ///< V, with as many columns as U
  Columns targets;                      ///< the right-hand sides
  const HyperbolicRotation* rotations;  ///< of U's column i with V's column j, at i * V.count + j
  const double* multipliers;            ///< of U's column i for target t, at i * targets.count + t
};

/// The kernel works on whole groups of this many rows, so columns must be padded.
inline constexpr std::ptrdiff_t kSchurRowGroup = 32;

/// For each column of U in turn: rotates it with every column of V, then subtracts a multiple of it
/// from every target. Touches the rows from `begin` up to `end`, rounded up to whole groups.
void apply_schur_step(const SchurStep& step, std::ptrdiff_t begin, std::ptrdiff_t end);

}  // namespace stemfill
