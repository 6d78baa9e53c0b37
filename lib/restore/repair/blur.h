#pragma once

// Dither, resampling and lossy coding leave no equal samples on a rail. What remains is a peak at
// the top of the histogram of samples, as wide as the noise that they added.

#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// The upper (`sign` 1) or lower (-1) rail of the loud `excerpts` of a channel, if the histogram
/// has a peak there beside those of the `exact` rails. A steady tone and a limiter leave such a
/// peak too, so the autoregressive model must also expect the samples in it to lie higher.
std::optional<Rail> find_blurred_rail(const std::vector<Waveform>& excerpts, double sign,
                                      const std::vector<Rail>& exact);

/// Whether the loud `excerpts` were bent toward the exact rail at `level`, and not just cut off
/// there. Saturation crowds samples below it, and a limiter crests too; clipping does neither.
bool is_soft_ceiling(const std::vector<Waveform>& excerpts, double level);

/// For sound that the user says is clipped and that shows no rail: the level that 6% of the samples
/// pass on this side. Unset if there are none.
std::optional<Rail> assumed_rail(const std::vector<Waveform>& excerpts, double sign);

/// The rail at a `level` that the user gave, with the blur that the samples beyond it show.
Rail blurred_rail_at(const std::vector<Waveform>& excerpts, double level);

}  // namespace stemfill
