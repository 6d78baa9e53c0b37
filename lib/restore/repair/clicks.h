#pragma once

// A click is a short burst that was added to the sound.

#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// The clicks and wraps of an excerpt of one channel, in no order and without their channel.
Faults find_clicks(Waveform samples, int rate);

}  // namespace stemfill
