#pragma once

// The inner loops of linear prediction, on the widest vectors that the CPU has.

#include <cstddef>

namespace stemfill {

struct LatticeSums {
  double cross = 0;   ///< of weight * forward * backward
  double energy = 0;  ///< of weight * (forward^2 + backward^2)
};

LatticeSums lattice_sums(const float* forward, const float* backward, const float* weights,
                         std::ptrdiff_t count);

/// Adds `reflection` times each array to the other.
void reflect(float reflection, std::ptrdiff_t count, float* forward, float* backward);
void reflect(double reflection, std::ptrdiff_t count, double* forward, double* backward);

double dot_product(const double* a, const double* b, std::ptrdiff_t count);

/// result[n] = sum over k of taps[k] samples[n + k], for n below `count`.
void correlate(const double* taps, std::ptrdiff_t tap_count, const double* samples,
               std::ptrdiff_t count, double* result);

}  // namespace stemfill
