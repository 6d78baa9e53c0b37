#pragma once

#include "stemfill/core/array.h"

namespace stemfill {

/// Scales down corrections that are larger than the stems themselves show a need for.
///
/// A mask loses sound only where stems meet, and resynthesis leaves that place in both: o_j =
/// min(|s_j|^2, |x - s_j|^2) measures it on the file in hand. And a posterior mean is right only on
/// average, so a correction that stakes everything on a few drum hits may well lose. With <> a
/// local mean, a correction c_j is spread over n = (sum <|c_j|^2>)^2 / sum <|c_j|^2>^2 bins, and
/// each of them is multiplied by
///
///   step / (1 + (1 / trust + (needed / n)^cells_exponent) <|c_j|^2> / <o_j>)
///
/// where more bins are needed the greater the masks' `redundancy`. What the corrections then sum to
/// is taken from each by its power. Signals are laid out as for SourcePrior.
Grid within_trust_region(const Grid& corrections, const Grid& stems, const Grid& mixture,
                         Index window_size, double redundancy);

}  // namespace stemfill
