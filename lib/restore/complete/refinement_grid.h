#pragma once

// What the survey, the refinement and adding up share: their blocks and their grids.

#include "spectral/blocks.h"

namespace stemfill {

/// Hann windows of `size` at 3/4 overlap.
StftSettings hann_grid(Index size);
/// The size of the usual window.
Index refinement_window(int rate);
/// The size of that window at the rate of the band that is refined.
Index refinement_band_window(int rate);

/// Blocks of several seconds; the more stems and channels, the shorter.
BlockPlan plan_refinement(const AudioShape& shape, Index stems);

}  // namespace stemfill
