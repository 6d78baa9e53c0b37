#pragma once

// The inner loops of linear prediction, on the widest vectors that the CPU has.

#include <cstddef>

namespace stemfill {

/// Some kernels work on whole vectors, and so need this many spare elements after their arrays.
constexpr std::ptrdiff_t kSpareLanes = 16;

struct LatticeSums {
  double cross = 0;   ///< of weight * forward * backward
  double energy = 0;  ///< of weight * (forward^2 + backward^2)
};

/// One stage of a lattice filter, for n below `count`, and the sums of the new errors:
///
///   forward[n] <- forward[n + 1] + k backward[n + 1],  backward[n] <- backward[n] + k forward[n]
///
/// Each array has kSpareLanes more elements.
LatticeSums lattice_stage(float reflection, float* forward, float* backward, const float* weights,
                          std::ptrdiff_t count);

/// Adds `reflection` times each array to the other.
void reflect(double reflection, std::ptrdiff_t count, double* forward, double* backward);

double dot_product(const double* a, const double* b, std::ptrdiff_t count);

/// result[n] = sum over k of taps[k] samples[n + k], for n below `count`.
void correlate(const double* taps, std::ptrdiff_t tap_count, const double* samples,
               std::ptrdiff_t count, double* result);

/// A lower triangular band matrix, by columns. Each holds its diagonal element, the `width` below
/// that, and kSpareLanes zeros.
struct BandShape {
  std::ptrdiff_t width = 0;
  std::ptrdiff_t columns = 0;

  [[nodiscard]] std::ptrdiff_t stride() const { return 1 + width + kSpareLanes; }
};

/// Replaces the lower half of a symmetric matrix by its Cholesky factor L. A pivot below 1 is taken
/// to be 1.
void factor_band(BandShape shape, double* band);

/// values <- L^-1 values. They are followed by stride() spare elements.
void solve_band(BandShape shape, const double* band, double* values);

}  // namespace stemfill
