#pragma once

#include <vector>

#include "separate/array_fit.h"
#include "separate/training_set.h"

namespace stemfill {

/// Fits of one recording, with their sources in one order.
///
/// With s_rn the estimate of source n by fit r, and e_r its Permutations::evidence, stem n of N is
///
///   x / N + trust (s_n - x / N),   s_n = sum_r p_r s_rn,   p_r in proportion to e_r^4
///
/// Were s the posterior mean, it would remove the share d of an equal split's squared error:
///
///   d = sum_n |s_n - x / N|^2 / ((1 - 1 / N) |x|^2)
///
/// It is too sure where the fits disagree or know little, so trust = min(1, d sum_r p_r e_r / 1.3).
struct ArrayPool {
  ArrayPool(std::vector<ArrayFit> fits, const ArrayProblem& problem);

  /// Those that count. The probabilities of each are times trust and p_r.
  std::vector<ArrayFit> members;
  /// s, at the loudest channel.
  Spectrograms images;
  double trust = 0;
};

/// Source n of the fit becomes what `order[n]` was.
void reorder_sources(const std::vector<Index>& order, ArrayFit& fit);

}  // namespace stemfill
