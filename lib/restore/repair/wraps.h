#pragma once

// Samples that overflowed an integer, and so wrapped round to the other rail, are a click whose
// height is known.

#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// Moves such samples of an excerpt of one channel back to their side, and returns them.
Faults unwrap(Waveform& samples, int rate);

}  // namespace stemfill
