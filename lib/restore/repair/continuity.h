#pragma once

// Did a sound go on under a gap? If it did, its two sides, continued across the gap, agree about as
// well as each agrees with its own continuation. The sides of a rest or an edit have no reason to.

#include <optional>

#include "stemfill/core/interval.h"
#include "stemfill/io/audio.h"

namespace stemfill {

struct Continuity {
  // Agreements, as Fisher's z. Each is about 0 where the sound cannot be foreseen that far.
  double across = 0;  ///< of the two sides' continuations
  double usual = 0;   ///< the lower of those of each side's end with its own continuation, or 0
  /// The log of how much more the magnitude spectrum changes across the gap than it does, at the
  /// median, over the same time on the two sides. It is 0 if they are too short to tell.
  double change = 0;
};

/// Only `room` is read. Unset if that leaves too little of a side to continue.
std::optional<Continuity> continuity_of(const AudioSource& source, Index channel, Interval gap,
                                        Interval room);

}  // namespace stemfill
