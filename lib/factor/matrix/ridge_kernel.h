#pragma once

#include <array>
#include <cstddef>

namespace stemfill {

using Ridges = std::array<float, 3>;

/// Solves (gram + ridge I) x = target for each positive ridge, into the columns of `solutions`.
/// `gram` is size x size and positive semidefinite. Arrays are column-major.
void solve_ridges(const float* gram, const float* target, std::ptrdiff_t size, const Ridges& ridges,
                  float* solutions);

}  // namespace stemfill
