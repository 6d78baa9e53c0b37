#pragma once

// Saturation mostly belongs to the device that clipped, and one patch of sparse clipping shows
// little of it. So the patches of a channel that have the same highest rail pool their evidence.

#include "restore/repair/patches.h"

namespace stemfill {

/// Sets each patch's `shared_curve`. A rail takes a bounded time, however often it is reached.
void share_curves(const AudioSource& source, std::vector<Patch>& patches, const Progress& progress);

}  // namespace stemfill
