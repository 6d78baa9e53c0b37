#pragma once

#include "stemfill/core/interval.h"

namespace stemfill {

/// Subtracts the expected click from each of the sorted, disjoint `spans`, and changes nothing
/// else. Each sample of a click has a variance of its own, which is estimated, so a faint tail
/// keeps the sound under it. The sorted `gaps` are not learnt from.
void remove_clicks(Waveform& samples, const Intervals& spans, const Intervals& gaps, int rate);

}  // namespace stemfill
