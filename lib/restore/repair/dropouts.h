#pragma once

// Tells dropouts from pauses. One cut may be either, but their causes leave many: a stream loses
// samples wherever they fall, in pieces of one size, while a gate, an editor or a synthesiser is
// silent where the sound is quiet, fades or changes. So each flat votes, and a cut is a dropout if
// the votes around it are in favour.

#include "restore/repair/flats.h"

namespace stemfill {

/// The dropouts and possible dropouts among the sorted `flats` of each channel.
Faults find_dropouts(const AudioSource& source, const std::vector<std::vector<Flat>>& flats);

}  // namespace stemfill
