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

/// The posterior mean over several groupings of one mix, with their sources in one order.
///
/// Each starts a DirectionalFit, and both count in proportion to exp(30 evidence). With s_n their
/// estimate of source n of N, its stem is
///
///   x / N + sum_k trust_nk (s_n - s_k) / N
///
/// The trust that sources n and k are told apart rises from 0 to 1 with the logarithms of
///
///   1 / u   u is the variance between the fits of the difference of the two shares, over its mean
///           square. Cells count by their magnitude
///   g       (1 - r_n r_k) / sqrt((1 - |r_n|^2) (1 - |r_k|^2)) - 1, which is 0 in one place, and
///           grows as places are further apart and less diffuse
Ensemble pool_by_place(std::vector<Grouping> groupings, const StereoCells& cells,
                       std::uint64_t seed);

/// Whether the `groupings` find sources that are panned apart, and explain clearly more of the
/// panning than a `rival` split into shares does. Without a rival, a wide image is enough, since
/// the trust then says whether its places tell anything.
bool tell_places(const std::vector<Grouping>& groupings, const std::vector<Grid>& rival,
                 const StereoCells& cells);

}  // namespace stemfill
