#pragma once

#include <algorithm>
#include <vector>

#include "stemfill/core/array.h"
#include "stemfill/core/parallel.h"

namespace stemfill {

/// One channel of a mixture near full scale, and the binary mask of each of its stems.
struct MaskedChannel {
  Spectrogram mixture;
  std::vector<Grid> masks;
};

/// Calls `task(first, count)` from several threads for runs of frames that fit in the cache.
template <class Task>
void for_each_run_of_frames(Index bins, Index frames, const Task& task) {
  constexpr Index kBinsPerRun = 4096;
  parallel_chunks(frames, ceil_div(kBinsPerRun, bins), task);
}

}  // namespace stemfill
