#pragma once

// Did a sound go on under a gap? If it did, its two sides, continued across the gap, agree about as
// well as each agrees with its own continuation. The sides of a rest or an edit have no reason to.

#include "stemfill/core/interval.h"
#include "stemfill/io/audio.h"

namespace stemfill {

/// By how much the sides of `gap` agree better than they must, in Fisher's z. It is negative
/// between two notes, and about 0 where the sound cannot be foreseen that far. Only `room` is read.
double continuity_of(const AudioSource& source, Index channel, Interval gap, Interval room);

}  // namespace stemfill
