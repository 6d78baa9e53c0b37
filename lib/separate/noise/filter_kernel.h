#pragma once

// The noise filter's loops over bins and samples, on the widest vectors that the CPU has.

#include <complex>
#include <cstddef>

namespace stemfill {

/// The noise's variance in each of a frame's bins: n = before + weight (after - before).
struct FrameNoise {
  std::ptrdiff_t bins;
  const float* before;
  const float* after;
  float weight;
};

/// ratios = |values|^2 / n, and `roots` are theirs, never zero.
void ratios_to_noise(const FrameNoise& noise, const std::complex<float>* values, float* ratios,
                     float* roots);

/// snr = scale sqrt((ratios + floor) (roots^2 + floor)). `snr` may be `roots`.
void prior_snr_from(const float* ratios, const float* roots, std::ptrdiff_t bins, float scale,
                    float floor, float* snr);

/// out = noisy / (1 + snr), the Wiener estimate of the noise. Returns the mean of its posterior
/// variance, n snr / (1 + snr).
float estimate_noise(const FrameNoise& noise, const std::complex<float>* noisy, const float* snr,
                     std::complex<float>* out);

/// One window's estimate of the noise in each sample, sums / coverage, and its posterior variance.
struct NoiseEstimate {
  const float* sums;
  const float* coverage;
  const float* variance;
};

/// wanted = noisy less the mean of two estimates, each weighted by its variance^-4.
void subtract_mean(const float* noisy, const NoiseEstimate& a, const NoiseEstimate& b,
                   std::ptrdiff_t count, float* wanted);

}  // namespace stemfill
