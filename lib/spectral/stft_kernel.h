#pragma once

// The loops on either side of each FFT, on the widest vectors that the CPU has.

#include <complex>
#include <cstddef>

namespace stemfill {

/// out = a * b
void multiply(const float* a, const float* b, std::ptrdiff_t count, float* out);
/// out += a * b
void multiply_add(const float* a, const float* b, std::ptrdiff_t count, float* out);
/// bins *= gains
void scale_bins(const float* gains, std::ptrdiff_t count, std::complex<float>* bins);

}  // namespace stemfill
