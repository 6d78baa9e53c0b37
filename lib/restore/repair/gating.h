#pragma once

// A gate shuts where the sound is quietest, while a dropout falls anywhere. So among dropouts, the
// rank u of the level before a cut is uniform. Under a gate its density is a u^(a - 1) with a < 1,
// at least in a window about as long as the gate's own.

#include <vector>

#include "stemfill/core/interval.h"

namespace stemfill {

/// -log u for windows of 1, 2, 4 ... ms: in the cut's channel, and in the loudest, which a linked
/// gate follows.
using Quietness = Eigen::Array<double, 6, 2>;

/// The levels of an excerpt that a gate may have followed.
class SideChain {
 public:
  explicit SideChain(const Samples& excerpt) : excerpt_(excerpt) {}

  /// That of each of the sorted, disjoint `silences`. A level is the peak of a window. It is ranked
  /// among those within `context` samples, in the sound that the silences leave.
  std::vector<Quietness> quietness_before(Index channel, const Intervals& silences, Index context,
                                          int rate);

 private:
  const Samples& excerpt_;
  Waveform loudest_;  ///< worked out on first use, since most excerpts have no cut
};

/// The log likelihood ratio for a gate, at the best a and window, of `count` cuts whose quietness
/// adds up to `sum`.
double gate_evidence(const Quietness& sum, Index count);

}  // namespace stemfill
