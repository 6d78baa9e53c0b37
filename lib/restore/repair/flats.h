#pragma once

// Clipping and dropouts both leave a flat: a run of equal samples. So does quantisation, wherever a
// waveform moves by less than one step. A flat is therefore scored by its surprisal, -log2 of its
// chance: if the waveform beside it moves by 2^b steps, each further equal sample is worth about b
// bits.

#include "core/tunable.h"
#include "stemfill/core/interval.h"

namespace stemfill {

struct FlatTuning {
  /// Quantisation never makes a flat of this many samples without leaving shorter ones beside it.
  /// That matters for test tones, which repeat exactly and so seem to have only a few coarse steps.
  Index long_flat = tunable("repair.flats.long_flat", Index{12}, 6, 32);
  /// A quantised crest falls by up to this many steps within two samples of its flat top.
  double natural_steps = tunable("repair.flats.natural_steps", 4.0, 2, 10);
};
inline const FlatTuning kFlats;

/// The bits for each sample of a flat, log2(distance / (natural_steps * step)) or 0, if the
/// waveform beside it moves by `distance` and values within `step` of each other count as equal.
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
