#pragma once

// Plain measures of a waveform, which the searches for faults share.

#include "stemfill/core/interval.h"

namespace stemfill {

/// Over the part of `range` that `values` has; 0 if there is none.
inline double mean_square(const Waveform& values, Interval range) {
  range = range.within({0, values.size()});
  return range.empty() ? 0 : range.of(values).square().mean();
}

/// From each of `samples`, which must not be empty, to the next.
inline Waveform steps_of(const WaveformView& samples) {
  return samples.tail(samples.size() - 1) - samples.head(samples.size() - 1);
}

/// The largest magnitude in each `size` samples.
inline Waveform block_peaks(const WaveformView& samples, Index size) {
  return Waveform::NullaryExpr(ceil_div(samples.size(), size), [&](Index n) {
    const Interval block = Interval{n * size, (n + 1) * size}.within({0, samples.size()});
    return block.of(samples).abs().maxCoeff();
  });
}

/// Values this close are one value, rounded in two ways, as in a float mix of integer tracks.
inline double rounding_error(const WaveformView& samples) {
  constexpr double kFewFloatSteps = 0x1p-21;
  return kFewFloatSteps * samples.abs().maxCoeff();
}

}  // namespace stemfill
