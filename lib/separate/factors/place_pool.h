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
/// with the trust of trust_in_places().
Ensemble pool_by_place(std::vector<Grouping> groupings, const StereoCells& cells,
                       std::uint64_t seed);

/// Whether the `groupings` find sources that are panned apart, or the image is wide. The trust then
/// says whether its places tell anything.
bool tell_places(const std::vector<Grouping>& groupings, const StereoCells& cells);

/// How far another split into `shares` is borne out as one of whole sources: a + c + 8 d. It needs
/// a mix that passes tell_places().
///
///   a   the correlation of each source's share with the likest one of a grouping, with cells
///       weighted by their power: the least over the sources, and the mean over the groupings
///   c   the least correlation of two sources' magnitudes over time. The notes of one melody take
///       turns
///   d   how much more of the panning's variance it explains than any grouping does, as a share of
///       all. A split that parts one source and joins two others explains less
float support_for(const std::vector<Grid>& shares, const std::vector<Grouping>& groupings,
                  const StereoCells& cells);

}  // namespace stemfill
