#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace stemfill {

/// A = H A H with H = I - gain v v', for the lower triangle of a symmetric A of this `side`, whose
/// columns lie `stride` apart.
void reflect_both_sides(const double* v, double gain, std::ptrdiff_t side, std::ptrdiff_t stride,
                        double* matrix);

/// Turns two columns x and y into cosine x + sine y and cosine y - sine x.
struct PlaneRotation {
  double cosine;
  double sine;
};

/// Rotations of the columns `first` and `first` + 1, then of that and the next, and so on.
struct RotationSweep {
  std::ptrdiff_t first;
  std::vector<PlaneRotation> rotations;
};

/// What made a symmetric matrix diagonal: side - 1 reflections I - gain v v', then rotations.
struct OrthogonalSteps {
  std::ptrdiff_t side;
  /// side x side. The k-th v is 0 up to row k, then 1, and then as column k of this.
  const double* reflectors;
  const double* gains;
  std::span<const RotationSweep> sweeps;
};

/// Writes the rows from `first` up to `end` of the steps' product, which is column-major.
void form_eigenvectors(const OrthogonalSteps& steps, std::ptrdiff_t first, std::ptrdiff_t end,
                       double* vectors);

}  // namespace stemfill
