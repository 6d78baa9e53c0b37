#pragma once

#include "stemfill/core/array.h"

namespace stemfill {

/// Scales down corrections that are larger than the stems themselves show a need for.
///
/// A mask loses sound only where stems meet, and resynthesis leaves that place in both: o_j =
/// min(|s_j|^2, |x - s_j|^2) measures it on the file in hand. Each bin of the corrections c_j is
/// multiplied by (1 + <|c_j|^2> / (trust <o_j>))^(-1/2), where <> is a local mean. What they then
/// sum to is taken from each by its power. Signals are laid out as for SourcePrior.
Grid within_trust_region(const Grid& corrections, const Grid& stems, const Grid& mixture,
                         Index window_size, float trust);

}  // namespace stemfill
