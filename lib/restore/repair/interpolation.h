#pragma once

#include <optional>

#include "stemfill/core/interval.h"

namespace stemfill {

struct Interpolation {
  /// The input, with its holes filled.
  Waveform samples;
  /// The error that each filled sample should have, given how well the model joins the two sides.
  /// Zero elsewhere.
  Waveform variance;
};

/// The values in `holes` that leave the least prediction error (Janssen, Veldhuis and Vries 1986).
/// With B the Toeplitz matrix of the predictor's autocorrelation, the unknown samples u follow from
/// the known ones k by B_uu x_u = -B_uk x_k, and their covariance is sigma^2 B_uu^-1.
///
/// `holes` are sorted and disjoint. `samples` is longer than the predictor, and nothing is assumed
/// beyond its ends. What the holes hold is the starting point. Unset if the equations are singular.
std::optional<Interpolation> interpolate(const Waveform& predictor, const Waveform& samples,
                                         const Intervals& holes);

}  // namespace stemfill
