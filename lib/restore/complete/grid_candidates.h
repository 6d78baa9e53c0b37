#pragma once

// Which STFTs are tried, and in which order.

#include <functional>

#include "restore/complete/stft_search.h"
#include "stemfill/core/progress.h"

namespace stemfill {

struct RateMatch {
  StftMatch match{};
  int rate = 0;            ///< at which the stems were cut
  double most_misfit = 0;  ///< above which masks on such a grid do not count as found
};

/// Powers of two from 256 to 16384, at overlaps of 1/2 and 3/4 and at any offset.
StftMatch match_usual_grids(const StemExcerpt& excerpt, const StftOptions& known,
                            const Progress& progress);

/// The other sizes, hops and paddings that people choose, and then any whose periods show in the
/// stems, at their own `rate` or at one that they were converted from. `excerpt_at` gives them at a
/// rate. The best match may be `so_far`.
RateMatch match_unusual_grids(const std::function<StemExcerpt(int)>& excerpt_at, int rate,
                              const StftOptions& known, const StftMatch& so_far,
                              const Progress& progress);

}  // namespace stemfill
