#pragma once

#include <vector>

#include "separate/array_fit.h"
#include "separate/training_set.h"

namespace stemfill {

/// Fits of one recording, with their sources in one order.
///
/// With s_rn the estimate of source n by fit r, and e_r its Permutations::evidence, stem n of N is
///
///   x / N + sum_k min(trust_n, trust_k) (s_n - s_k) / N
///
///   s_n = sum_r p_r s_rn,   p_r in proportion to e_r^4
///
/// That is s_n where all are trusted, and an equal share for a source that is not. A wrong order
/// costs SDR however little of it is used, so the trust is 0 until the order is likely to be right.
/// It grows with (N - 1) v, for the fits' mean Permutations::support v, and with
///
///   c_n = the mean of P_n / (P_n + R_n), weighted by P_n = |s_n|^2
///
/// R_n is the other sources' power, or what may still ring of it. A source has a low c if it is
/// only their residue, as when two real ones have ended up in one stem.
struct ArrayPool {
  ArrayPool(std::vector<ArrayFit> fits, const ArrayProblem& problem);

  /// The matrix that makes of the s_n what their stems add to x / N.
  [[nodiscard]] Eigen::MatrixXf contrasts() const;

  /// Those that count. The probabilities of each are times p_r.
  std::vector<ArrayFit> members;
  /// s, at the loudest channel.
  Spectrograms images;
  /// For each source, from 0 to 1.
  Signal trust;
};

/// Source n of the fit becomes sum_k `mixing`(n, k) times what source k was.
void mix_sources(const Eigen::MatrixXf& mixing, ArrayFit& fit);

/// The mixing under which source n becomes what `order[n]` was.
Eigen::MatrixXf reordering(const std::vector<Index>& order);

}  // namespace stemfill
