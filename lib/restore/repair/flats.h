#pragma once

// A flat is a run of equal samples that is not part of the waveform: a dropout or a pause.

#include "restore/repair/gating.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

struct Flat {
  Interval span;
  double quieter = 0;  ///< the lower of the peaks on its two sides
  /// The model of the sound before it finds it unlikely, and no fade leads to it.
  bool is_cut = false;
  /// For a cut, `quieter` relative to the root mean square of the peaks around it.
  double loudness = 0;
  Quietness quietness = Quietness::Ones();
};

/// The flats of one channel of an excerpt, in order. Of the plateaus on `rails`, only held_values()
/// count. `finest_step` is that of find_extremes().
std::vector<Flat> find_flats(const Samples& excerpt, Index channel, SideChain& side_chain, int rate,
                             const std::vector<Rail>& rails, double finest_step);

/// Those of the sorted `flats` that overlap `range`.
std::span<const Flat> flats_within(std::span<const Flat> flats, Interval range);

}  // namespace stemfill
