#pragma once

// Stems s_j ~ N(0, S_j), with S_j = v_j R_j, that are known to add up to the mixture x. The last
// stem, J, is what the others leave, so only those have values of their own.

#include <complex>
#include <cstddef>

namespace stemfill {

/// The bins of one frame.
struct PriorFrame {
  std::ptrdiff_t bins;
  std::ptrdiff_t channels;  ///< 1 or 2
  std::ptrdiff_t stems;
  const float* powers;                 ///< v_j, stem after stem
  const float* const* covariances;     ///< for two channels, each SpatialCovariance::entries()
  std::complex<float>* const* values;  ///< for each stem but the last, for each channel
};

/// s_j becomes S_j^-1 s_j - S_J^-1 (x - sum_i s_i): the gradient of minus the log-density. With a
/// null `mixture`, x is 0 and this is the product with the precision. Otherwise it has the bins of
/// one channel after the other.
void apply_prior_precision(const PriorFrame& frame, const std::complex<float>* mixture);

/// The inverse of that product: g_j becomes S_j (g_j - (sum_i S_i)^-1 sum_i S_i g_i).
void apply_prior_covariance(const PriorFrame& frame);

}  // namespace stemfill
