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

/// Between the FFT of a real signal and that of its even and odd samples as one complex signal, in
/// either direction. With a = in[k] and b the conjugate of in[half - k], for k from 0 to half:
/// out[k] = gain (a + b) + twiddles[k] (a - b). Only the twiddles below half / 2 are read.
void untangle(const std::complex<float>* in, std::ptrdiff_t half, float gain,
              const std::complex<float>* twiddles, std::complex<float>* out);

}  // namespace stemfill
