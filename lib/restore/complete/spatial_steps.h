#pragma once

#include <vector>

#include "restore/complete/pair_spectra.h"

namespace stemfill {

/// beta P of docs/separators.md, for each of some stereo stems with this `sum`.
///
/// P is the multichannel Wiener estimate with `masks` as powers, less the Wiener estimate of each
/// channel alone: only the phase between the channels is new to a separator that masks each. A stem
/// that was panned afterwards is already much of the way there, and gets a low beta, unless the
/// stems `are_as_cut`. So does one far from the rest's level. `shares` are their shares of the
/// power.
std::vector<PairSpectra> spatial_steps(const std::vector<PairSpectra>& stems,
                                       const PairSpectra& sum, const std::vector<Grid>& masks,
                                       const std::vector<Grid>& shares, bool are_as_cut);

}  // namespace stemfill
