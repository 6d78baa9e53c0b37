#pragma once

#include "stemfill/core/interval.h"
#include "stemfill/core/progress.h"

namespace stemfill {

/// Replaces the sorted, disjoint `gaps` by what the sound around them implies. What they held has
/// no effect, and nothing else is changed.
///
/// A gap of up to kLongestRebuilt with sound on both sides is interpolated. Into any other, the
/// sound on each side is continued and fades out. No fill is over twice as high as the sound near
/// it.
void fill_gaps(Waveform& samples, const Intervals& gaps, int rate, const Progress& progress = {});

}  // namespace stemfill
