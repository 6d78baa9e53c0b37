#pragma once

#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// Each in order.
struct Dropouts {
  Intervals certain;
  /// As abrupt as a dropout, but as likely to be a pause.
  Intervals doubtful;
};

/// The samples of an excerpt that were replaced by zeros or by a held value.
///
/// Such a flat is a cut if the model of the sound beside it finds it unlikely, and no fade leads to
/// it. A cut is a dropout if that model goes on across it, and a pause if not. Since a gate or a
/// speech synthesiser leaves some of each, the flats near a cut decide together, and no cut is a
/// dropout unless one in the excerpt is plainly so.
///
/// Plateaus on `rails` are passed over. `finest_step` is that of find_extremes().
Dropouts find_dropouts(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
                       double finest_step);

}  // namespace stemfill
