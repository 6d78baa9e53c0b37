#pragma once

// Finds the rails, the levels at which a channel clipped. Each short block is searched at its own
// peaks, so a rail may lie at any level, and may move when the gain does.

#include "restore/repair/scan_kernel.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// The highest or lowest sample of a block, and the evidence, in bits, that it is a clipping level.
struct BlockPeak {
  double level = 0;
  /// How far the samples of a plateau scatter; 0 without dither.
  float scatter = 0;
  float bits = 0;

  /// Whether this block alone proves the rail.
  [[nodiscard]] bool is_rail() const;
  [[nodiscard]] Rail rail() const { return {level - scatter, level + scatter}; }
};

/// Scores the upper (`sign` 1) or lower (-1) peak of `block`. A plateau counts if the waveform
/// meets it at a corner on both sides. Square and trapezoid waves do not count.
BlockPeak score_peak(const WaveformView& block, const Extremes& extremes, double sign);

/// The rails that `peaks` prove, alone or together: sorted, and disjoint.
std::vector<Rail> confirm_rails(const std::vector<BlockPeak>& peaks);

/// The one of these `rails` that holds `sample`, if any.
const Rail* rail_at(const std::vector<Rail>& rails, double sample);

}  // namespace stemfill
