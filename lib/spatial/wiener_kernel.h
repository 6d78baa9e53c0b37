#pragma once

#include <complex>
#include <cstddef>

namespace stemfill {

/// The arrays of a WienerFilter. Each is made of columns of `bins` values.
struct WienerFrame {
  std::ptrdiff_t bins;
  std::ptrdiff_t channels;
  std::ptrdiff_t sources;
  std::ptrdiff_t wanted;
  const std::complex<float>* mixture;  ///< a column for each channel
  const float* powers;                 ///< a column for each source
  const float* const* covariances;     ///< for each source, SpatialCovariance::entries()
  std::complex<float>* means;          ///< a column for each channel of each wanted source
  float* variances;                    ///< likewise, or null
};

void filter_wiener_frame(const WienerFrame& frame);

}  // namespace stemfill
