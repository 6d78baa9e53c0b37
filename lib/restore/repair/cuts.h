#pragma once

// The first half of finding dropouts: each flat is judged by the sound right beside it.

#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// A flat that a sound runs into abruptly, and that quantisation cannot explain.
struct Cut {
  Interval flat;
  /// The RMS level just before it.
  double level = 0;
  /// The level just after it over that.
  double rise = 1;
  /// The sound comes back soon, as abruptly, and at a level that could be its own.
  bool could_be_dropout = false;
  /// A pause or a new note follows, as after a gate.
  bool looks_played = false;
};

/// The cuts of an excerpt, in order. The arguments are those of find_dropouts().
std::vector<Cut> find_cuts(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
                           double finest_step);

}  // namespace stemfill
