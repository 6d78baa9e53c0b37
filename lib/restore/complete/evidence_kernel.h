#pragma once

// What a mask's bit says of a stem: whether its part along the mixture's phase lies above or below
// a threshold. Expectation propagation stands in for each such step with a Gaussian factor
// exp(2 pull a - stiffness a^2) in that part a.

#include <complex>
#include <cstddef>

#include "restore/complete/tuning.h"

namespace stemfill {

/// A run of bins of one stem in one channel.
struct EvidenceBins {
  std::ptrdiff_t count;
  const float* mask;
  const float* along;       ///< the current estimate's part along the mixture's phase
  const float* threshold;   ///< where the stem would be as loud as its rival
  const float* softness;    ///< the variance of the threshold
  const float* precision;   ///< the prior's
  const float* neighbours;  ///< the deviation that the bins around are known to
  float* stiffness;
  float* pull;
  float* variance;  ///< out: the posterior's
};

/// Moves each factor by `step` of the way to where it gives the moments of the truncated Gaussian.
/// `redundancy` is the STFT's.
void update_evidence(const EvidenceBins& bins, const Tuning& tuning, float redundancy, float step);

/// Multiplies `bins` by the precision of prior and evidence together: `precision` in every
/// direction, and `stiffness` more along `phase`.
void apply_precision(const float* precision, const float* stiffness,
                     const std::complex<float>* phase, std::ptrdiff_t count,
                     std::complex<float>* bins);

}  // namespace stemfill
