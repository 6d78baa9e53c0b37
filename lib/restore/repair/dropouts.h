#pragma once

// Tells dropouts from pauses. A dropout hides a stretch of a sound that went on, so its two sides
// continue each other; those of a rest or an edit do not. One cut says little, but their causes
// leave many: a stream loses samples wherever they fall, in pieces of one size, while a gate, an
// editor or a sequencer is silent where the sound is quiet, or on a beat. So the evidence of the
// flats around a cut is added up.

#include "restore/repair/flats.h"

namespace stemfill {

/// The dropouts and possible dropouts among the sorted `flats` of each channel.
Faults find_dropouts(const AudioSource& source, const std::vector<std::vector<Flat>>& flats);

}  // namespace stemfill
