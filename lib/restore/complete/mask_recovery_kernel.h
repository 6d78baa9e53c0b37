#pragma once

#include <complex>
#include <cstddef>

namespace stemfill {

/// A run of bins in one frame.
struct RecoveryBins {
  const std::complex<float>* mixture;
  std::complex<float>* masked;  ///< the mixture times the current gains
  float* gains;                 ///< written on the last step
  /// In: the transform of what the stem still lacks. Out: the spectrum to resynthesise next.
  std::complex<float>* bins;
  std::ptrdiff_t count;
};

struct RecoveryStep {
  float sharpness;
  bool is_free;  ///< the bins need not be multiples of the mixture
  bool is_last;  ///< resynthesise with rounded gains
};

void advance_recovery(const RecoveryBins& run, const RecoveryStep& step);

/// The sum over bins of the lesser power of the stem and of the rest of the mixture.
float shared_energy(const std::complex<float>* mixture, const std::complex<float>* stem,
                    std::ptrdiff_t count);

}  // namespace stemfill
