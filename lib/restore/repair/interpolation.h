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
///
/// `holes` are sorted and disjoint. `samples` is longer than the predictor, and nothing is assumed
/// beyond its ends. What the holes hold is the starting point. Unset if the equations are singular.
std::optional<Interpolation> interpolate(const Waveform& predictor, const Waveform& samples,
                                         const Intervals& holes);

}  // namespace stemfill
