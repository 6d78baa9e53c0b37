#pragma once

// Clipping and dropouts both leave a flat: a run of equal samples. So does quantisation, wherever a
// waveform moves by less than one step. A flat is therefore weighed in bits of surprise: if the
// waveform beside it moves by 2^b steps, each further equal sample is worth about b bits.

#include "stemfill/core/interval.h"

namespace stemfill {

/// Quantisation never makes a flat this long without leaving shorter ones beside it. The rule
/// matters for test tones, which repeat exactly and so seem to have only a few coarse steps.
constexpr Index kLongFlat = 12;

/// The bits for each sample of a flat, if the waveform beside it moves by `distance` and values
/// within `step` of each other pass for equal.
double bits_per_sample(double distance, double step);

/// Values this close are one value, rounded in two ways, as in a float mix of integer tracks.
double rounding_error(const WaveformView& samples);

/// The step between the values that `samples` take near `level`. It is measured there because
/// A-law and mu-law have coarse steps at high levels, and a change of gain scales any step.
double quantum_near(const WaveformView& samples, double level);

/// How far the `reach` samples from `from` on, in `direction` (1 or -1), get from `level`.
double farthest_from(double level, const WaveformView& samples, Index from, Index direction,
                     Index reach);

/// Whether a parabola that leaves the ends of `flat` as the waveform does would peak at under twice
/// its level.
bool could_be_crest(const WaveformView& samples, Interval flat);

}  // namespace stemfill
