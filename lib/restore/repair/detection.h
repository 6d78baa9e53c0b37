#pragma once

#include "stemfill/core/progress.h"
#include "stemfill/io/audio.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// The clipping and the dropouts of a recording, in no order. Reads it once, and the blocks that
/// clip once more.
Faults detect_damage(const AudioSource& source, const Progress& progress = {});

}  // namespace stemfill
