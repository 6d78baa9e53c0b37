#pragma once

#include "stemfill/core/array.h"

namespace stemfill {

/// Scales down corrections that are larger than the stems themselves show a need for.
///
/// A mask loses sound only where stems meet, and resynthesis leaves that place in both: o_j =
/// min(|s_j|^2, |x - s_j|^2) measures it on the file in hand. And a posterior mean is right only on
/// average, so a correction that stakes everything on a few drum hits may well lose. With <> a
/// local mean, a power p is spread over (sum <p>)^2 / sum <p>^2 bins; n is the fewer for o_j and
/// for the correction c_j. Each bin of c_j is multiplied by
///
///   step / (1 + (q / trust + (q needed / n)^cells_exponent) <|c_j|^2> / <o_j>)
///
/// More bins are needed the greater the masks' `redundancy`, and q rises from 1 as c_j nears the
/// power of the stem or of the rest. What the corrections then sum to is taken from each by its
/// power. Signals are laid out as for SourcePrior.
Grid within_trust_region(const Grid& corrections, const Grid& stems, const Grid& mixture,
                         Index window_size, double redundancy);

}  // namespace stemfill
