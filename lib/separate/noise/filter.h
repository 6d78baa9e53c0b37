#pragma once

#include <vector>

#include "separate/noise/floor.h"
#include "stemfill/core/progress.h"

namespace stemfill {

/// The noise in one channel. It has a fixed variance n_f, so the wanted sound is the Wiener
/// estimate
///
///   y_ft = x_ft xi_ft / (1 + xi_ft),   xi_ft = c sqrt(q_ft z_ft)
///
/// where q = |y|^2 / n comes from the round before, and z is the square of a KL-NMF of its root.
/// The first round takes the a priori SNR xi from |x|^2 / n, smoothed. Each round runs on one or
/// two `windows`, the longer last, and averages their signals by their posterior variances at each
/// moment. `spectra` are the noise's on those windows.
Signal wiener_noise(const Signal& noisy, const std::vector<StftSettings>& windows,
                    const std::vector<NoiseSpectrum>& spectra, int rate, const Progress& progress);

}  // namespace stemfill
