#pragma once

// Finds the exact rails, the levels at which a channel has plateaus of equal samples. Each short
// block is searched at its own peaks, so a rail may lie at any level, and may move with the gain.
//
// Quantisation makes plateaus too, wherever a waveform moves by less than one step. A plateau is
// therefore scored by its surprisal, -log2 of its chance: if the waveform beside it moves by 2^b
// steps, each further equal sample is worth about b bits.
//
// Dither of up to two steps either way makes a rail a few steps wide, and those count as one.

#include "restore/repair/scan_kernel.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// The highest or lowest sample of a block, and the evidence, in bits, that it is a clipping level.
struct BlockPeak {
  double level = 0;
  double bits = 0;
  double dither = 0;  ///< how far from `level` the samples of its plateaus stray
};

/// Scores the upper (`sign` 1) or lower (-1) peak of `block`. A plateau counts if the waveform
/// meets it at a corner on both sides. Square and trapezoid waves do not count.
BlockPeak score_peak(const WaveformView& block, const Extremes& extremes, double sign);

/// The rails whose `peaks` have enough bits together: sorted, and disjoint.
std::vector<Rail> confirm_rails(const std::vector<BlockPeak>& peaks);

/// The one of these `rails` that holds `sample`, if any.
const Rail* rail_at(const std::vector<Rail>& rails, double sample);

/// Whether `plateau` lasts over 2.5 ms, and is left by a step over `factor` times any near it.
bool ends_in_jump(const WaveformView& samples, Interval plateau, int rate, double factor);

/// Those of the `plateaus` on rails that may be dropouts which hold a clipped value: they are far
/// longer than the others, or are left by a far larger step than any near them.
Intervals held_values(const WaveformView& samples, Intervals plateaus, int rate);

}  // namespace stemfill
