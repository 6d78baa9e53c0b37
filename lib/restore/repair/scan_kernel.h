#pragma once

// The loops that see every sample of a recording, on the widest vectors that the CPU has.

#include <cstddef>

namespace stemfill {

struct Extremes {
  double lowest;
  double highest;
  /// The smallest step between neighbours that is not zero; the largest double if there is none.
  double finest_step;
};

/// `count` is at least 1.
Extremes find_extremes(const double* samples, std::ptrdiff_t count);

// Each returns the first match from `start` on, or `end` if there is none.

/// A sample that equals the next two.
std::ptrdiff_t find_flat(const double* samples, std::ptrdiff_t start, std::ptrdiff_t end);
/// A sample that, times `sign`, is at least `threshold`.
std::ptrdiff_t find_reaching(const double* samples, std::ptrdiff_t start, std::ptrdiff_t end,
                             double sign, double threshold);

}  // namespace stemfill
