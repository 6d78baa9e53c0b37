#pragma once

#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// In seconds. A longer flat is a pause.
constexpr double kLongestDropout = 0.15;

/// The samples of an excerpt that were replaced by zeros or by a held value, in order.
///
/// A dropout is a flat that quantisation cannot explain, and that cuts abruptly into a sound which
/// goes on afterwards. Flats at the excerpt's ends, on `rails`, in square waves, between fades or
/// in the rhythm of a gate are not. `finest_step` is that of find_extremes().
Intervals find_dropouts(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
                        double finest_step);

}  // namespace stemfill
