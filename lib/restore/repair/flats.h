#pragma once

// A flat is a run of equal samples that is not part of the waveform: a dropout or a pause.

#include "stemfill/restore/repair/fault.h"

namespace stemfill {

struct Flat {
  Interval span;
  double quieter = 0;  ///< the lower of the peaks on its two sides
  double louder = 0;
  /// The models of both sides find it unlikely, and no fade leads to it. Only a cut has the rest.
  bool is_cut = false;
  /// The power at the softer edge, relative to its side's: about 2 in a steady sound.
  double abruptness = 0;
  /// The error of each side's model on the other side, relative to that on its own. Unset if
  /// the sides are too short to tell.
  std::optional<double> mismatch{};
  /// `quieter`, relative to the root mean square of the peaks around it.
  double loudness = 0;
};

/// The flats of an excerpt of one channel, in order. Plateaus on `rails` are passed over.
/// `finest_step` is that of find_extremes().
std::vector<Flat> find_flats(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
                             double finest_step);

/// Those of the sorted `flats` that overlap `range`.
std::span<const Flat> flats_within(std::span<const Flat> flats, Interval range);

}  // namespace stemfill
