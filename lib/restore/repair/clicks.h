#pragma once

// A click is a short burst that was added to the sound. Samples that overflowed an integer, and so
// wrapped round to the other rail, are a click whose height is known.

#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// The clicks of an excerpt of one channel, in no order and without their channel.
Faults find_clicks(Waveform samples, int rate);

/// Subtracts the expected click from each of the sorted, disjoint `spans`, and changes nothing
/// else. Each sample of a click has a variance of its own, which is estimated, so a faint tail
/// keeps the sound under it. The sorted `gaps` are not learnt from.
void remove_clicks(Waveform& samples, const Intervals& spans, const Intervals& gaps, int rate);

}  // namespace stemfill
