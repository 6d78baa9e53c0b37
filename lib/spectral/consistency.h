#pragma once

#include "stemfill/spectral/stft.h"

namespace stemfill {

/// The signal s that minimises the sum of |forward(s) - mean|^2 / variance, approached from
/// `start`.
///
/// Most spectrograms belong to no signal, and inverse() spreads the necessary change evenly. This
/// puts it in the bins that are least certain (Le Roux and Vincent's consistent Wiener filter).
/// `variance` must be positive; a floor near 1e-6 of its mean keeps the steps few.
Signal consistent_signal(const Stft& stft, const Spectrogram& mean, const Grid& variance,
                         Signal start, int steps);

}  // namespace stemfill
