#pragma once

#include <complex>
#include <cstddef>

namespace stemfill {

/// One frame for the two-channel Wiener filter. Every array has `bins` rows.
struct StereoFrame {
  struct Source {
    const float* covariance;  ///< four columns: left, right, and left x conj(right) in two parts
    const float* mask;
    std::complex<float>* left;
    std::complex<float>* right;
  };

  std::ptrdiff_t bins;
  const std::complex<float>* left;
  const std::complex<float>* right;
  std::ptrdiff_t count;
  const Source* sources;
};

/// Gives each source mask x covariance x (the sum of those over all sources)^-1 x the frame.
void filter_stereo(const StereoFrame& frame);

}  // namespace stemfill
