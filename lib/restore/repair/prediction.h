#pragma once

// Linear prediction. A model is its prediction-error filter: the coefficients (1, a1, ..., ap)
// whose convolution with the sound leaves white noise.

#include "stemfill/core/interval.h"

namespace stemfill {

/// Pure tones would make a model's dynamic range infinite. This much noise bounds it, and lets the
/// lattice, which corrects its own rounding errors, run in single precision.
constexpr double kLeastFitNoise = 1e-5;

/// Burg's estimate from the sorted `segments` of `samples`. Their weight falls with the distance
/// from `focus`, to nothing `reach` samples away. Uniform noise is added first, whose width is
/// `noise` times the peak. The model is stable.
Waveform fit_predictor(const Waveform& samples, const Intervals& segments, Index order,
                       Interval focus, Index reach, double noise = kLeastFitNoise);

/// The `count` samples that `predictor` expects after `past`, which is at least its order long.
Waveform extrapolate(const Waveform& predictor, const Waveform& past, Index count);

/// The best predictor for an autocorrelation, by Durbin's recursion.
struct Prediction {
  Waveform predictor;
  /// The power it leaves; not positive if rounding has made the autocorrelation indefinite.
  double error = 0;
};
/// `lags` holds lags 0 to p.
Prediction solve_yule_walker(const Waveform& lags);

}  // namespace stemfill
