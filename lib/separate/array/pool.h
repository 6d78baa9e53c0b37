#pragma once

#include <vector>

#include "separate/array/fit.h"
#include "separate/training_set.h"

namespace stemfill {

/// Fits of one recording, with their sources in one order.
///
/// With s_rn the estimate of source n by fit r, and e_r its Permutations::evidence, s_n is
/// sum_r p_r s_rn, with p_r in proportion to e_r^4. Each s_n then gets its reverberation back from
/// the others, by reverberation_owners(). In bin f, a cautious stem n of N is
///
///   x / N + (1 - d_f) sum_k min(trust_n, trust_k) (s_n - s_k) / N
///
/// That is s_n where all are trusted, and an equal share for a source that is not. The doubt d
/// is for a partial that could spoil a stem by itself, and whose place does not confirm its order:
///
///   d_f = min(1, 2 (its share of all power) exp(-(N - 1) Permutations::placed / 0.05))
///
/// A wrong order costs SDR however little of it is used, so the trust is 0 until the order is
/// likely to be right. It is the product of ramps in three measures:
///
///   (N - 1) v    for the fits' mean Permutations::support v
///   c_n          the share of s_n's power that is clear of the others, as clear_power() has it. It
///                is low if s_n is only their residue, as when two sources end up in one stem
///   L + rho / 3  falling. rho is the greatest correlation of a stem with the rest of the mixture.
///                For posterior means of independent sources, that product is the expected error.
///                Errors average out over independent bins, but not over those in the fits' mean
///                Permutations::lockstep L. This ramp is lifted where the power is spread over many
///                partials
struct ArrayPool {
  ArrayPool(std::vector<ArrayFit> fits, const ArrayProblem& problem);

  /// The matrix that makes of the s_n what their stems add to x / N.
  [[nodiscard]] Eigen::MatrixXf contrasts() const;

  /// Those that count. The probabilities of each are times p_r.
  std::vector<ArrayFit> members;
  /// s, at the loudest channel.
  Spectrograms images;
  /// 1 - d, for each row of the probabilities.
  Signal certainties;
  /// For each source, from 0 to 1.
  Signal trust;
};

/// Source n of the fit becomes sum_k `mixing`(n, k) times what source k was.
void mix_sources(const Eigen::MatrixXf& mixing, ArrayFit& fit);

/// The mixing under which source n becomes what `order[n]` was.
Eigen::MatrixXf reordering(const std::vector<Index>& order);

}  // namespace stemfill
