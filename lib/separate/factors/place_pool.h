#pragma once

#include <vector>

#include "separate/factors/directional_nmf.h"
#include "separate/factors/ensemble.h"

namespace stemfill {

/// One way to split a stereo mix: a dictionary, and each source's share of some frames under it.
struct Grouping {
  Dictionary dictionary;
  std::vector<Grid> shares;
};

/// The shares, with a column for each source.
Eigen::MatrixXf columns_of(const std::vector<Grid>& shares);

/// The posterior mean over several groupings of one mix, with their sources in one order.
///
/// Each starts a DirectionalFit, and both count in proportion to exp(30 evidence). With s_n their
/// estimate of source n of N, its stem is
///
///   x / N + sum_k trust_nk (s_n - s_k) / N
///
/// with the trust of pairwise_trust().
Ensemble pool_by_place(std::vector<Grouping> groupings, const StereoCells& cells,
                       std::uint64_t seed);

}  // namespace stemfill
