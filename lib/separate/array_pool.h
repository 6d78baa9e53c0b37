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
/// A wrong order costs SDR however little of it is used, so the trust is 0 until the order is
/// likely to be right. It grows with the lesser of the fits' mean Permutations::support and
/// 0.3 (e - 1.4), for their mean e, times the least c_n^2:
///
///   c_n = the mean of P_n / (P_n + R_n), weighted by P_n = |s_n|^2
///
/// R_n is the other sources' power, or what may still ring of it. A source has a low c if it is
/// only their residue, as when two real ones have ended up in one stem.
struct ArrayPool {
  ArrayPool(std::vector<ArrayFit> fits, const ArrayProblem& problem);

  /// Those that count. The probabilities of each are times p_r.
  std::vector<ArrayFit> members;
  /// s, at the loudest channel.
  Spectrograms images;
  double trust = 0;
};

/// Source n of the fit becomes what `order[n]` was.
void reorder_sources(const std::vector<Index>& order, ArrayFit& fit);

}  // namespace stemfill
