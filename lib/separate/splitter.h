#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "spectral/blocks.h"

namespace stemfill {

/// What learning leaves, whatever the model: a way to split one recording block by block.
struct Splitter {
  BlockPlan plan;
  /// Each stem's samples in the block's `read`; they add up to the recording's. It is called from
  /// several threads at once.
  std::function<std::vector<Samples>(const Block& block, const Progress& progress)> split;
  /// The stem that `max_reduction` leaves some of the others in, if there is one.
  std::optional<Index> wanted{};
};

/// Scales each stem but the `receiver` by its gain, and adds to that one what they lose.
inline void hand_over(std::vector<Samples>& stems, const Eigen::ArrayXd& gains, Index receiver) {
  for (Index stem = 0; stem < gains.size(); ++stem) {
    if (stem == receiver) continue;
    stems[receiver] += (1 - gains[stem]) * stems[stem];
    stems[stem] *= gains[stem];
  }
}

/// The matrix that makes of N estimates s_n what their stems add to an equal share of the mixture:
/// sum_k `trust`(n, k) (s_n - s_k) / N.
inline Eigen::MatrixXf contrasts_of(const Grid& trust) {
  const Eigen::MatrixXf pairs = trust / trust.rows();
  return Eigen::MatrixXf(pairs.rowwise().sum().asDiagonal()) - pairs;
}

}  // namespace stemfill
