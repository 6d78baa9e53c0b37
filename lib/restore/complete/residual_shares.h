#pragma once

#include <optional>
#include <span>
#include <vector>

#include "restore/complete/pair_spectra.h"

namespace stemfill {

/// The first bin of the band that was dropped above `cutoff` Hz; bins() if none was.
Index first_dropped_bin(const Stft& stft, int rate, std::optional<double> cutoff);

/// Each stem's share of the residual in each bin, from its magnitudes. The shares sum to 1.
///
/// Below bin `dropped` they go by the root of the magnitude. From there on the stems are empty, and
/// one gets a frame as far as it owns both the top quarter and the whole of the band below. What
/// none owns goes to the stem that usually has that quarter.
std::vector<Grid> residual_shares(std::vector<Grid> magnitudes, Index dropped);

/// Shares all of the residual among a block's stems, of any kind, so that they sum to the mixture.
void add_up(std::span<Samples> stems, const Samples& mixture, int rate,
            std::optional<double> cutoff = {});

}  // namespace stemfill
