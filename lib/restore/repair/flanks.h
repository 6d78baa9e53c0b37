#pragma once

// The evidence for a curve: the known samples that lead up to a rail and away from it.

#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// The order of the models that predict a flank.
constexpr Index kFlankOrder = 16;

/// A stretch of sound that is short enough for one model.
struct FlankFrame {
  Waveform samples;
  /// The runs of known samples that are longer than kFlankOrder. Each ends at a plateau or with
  /// the frame.
  Intervals flanks;
  /// How many of their samples are near the peak, where a curve shows most.
  Index high = 0;

  [[nodiscard]] FlankFrame reversed() const;
};

/// The samples of `flank` that have a whole past in it.
inline Interval predicted_of(Interval flank) { return {flank.start + kFlankOrder, flank.end}; }

/// The frames of a sound that have the most high samples, up to a fixed total length.
struct Flanks {
  std::vector<FlankFrame> frames;
  double peak = 0;  ///< no sample is higher
  double blur = 0;  ///< the width of the widest rail
};

/// Those of `range` of `samples`. The sorted, disjoint `gaps` are unknown.
Flanks find_flanks(const Waveform& samples, Interval range,
                   const std::vector<ClippedPassage>& passages, const Intervals& gaps, int rate);

/// The best of several `excerpts` of one channel.
Flanks pooled(std::vector<Flanks> excerpts);

}  // namespace stemfill
