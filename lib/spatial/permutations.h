#pragma once

#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// Which source is which in each bin, where the bins were separated one by one.
struct Permutations {
  /// A row for each bin. Column n * sources + j is the probability that its source j is source n of
  /// the whole. For each j these add up to 1.
  Grid probabilities;
  /// The mean correlation of a bin's power ratios with those of the sources that it is given to. It
  /// nears 1 where sources take turns and are well separated.
  float coherence = 0;
};

/// A source's share of the power rises and falls alike in all bins (Sawada, Araki and Makino 2011).
/// Each bin's shares are correlated with their means over all bins, and then over its neighbours as
/// well. The order given is kept unless another correlates better. `powers` are bins x frames, one
/// for each source.
Permutations permutations_of(const std::vector<Grid>& powers);

}  // namespace stemfill
