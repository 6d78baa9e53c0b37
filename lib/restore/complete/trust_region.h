#pragma once

#include "stemfill/core/array.h"

namespace stemfill {

/// How far a block's masks can be relied on, each averaged over what they lost.
struct MaskReliability {
  float doubt = 0;
  float confidence = 1;  ///< of the bits: see MaskBits
  float redundancy = 2;  ///< of their STFT
};

/// Scales down the corrections that are a gamble.
///
/// A posterior mean is right only on average. So a correction e may well lose if it rests on a few
/// drum hits, if it is large beside the stem s or the rest r that it is learnt from, or if the
/// masks are unreliable. With <> a local mean and p = <|e|^2>, each bin of e is divided by
/// 1 + odds, where
///
///   odds = p / min(<|s|^2>, <|r|^2>)  *  sum p / min(sum |s|^2, sum |r|^2)
///        * (p / sum p)^share_exponent  *  (cells / n)^cells_exponent
///        * (redundancy / 2)^density_exponent
///        * exp(doubt_caution doubt + leakage_caution (1 - confidence))
///
/// and n = (sum p)^2 / sum p^2 is the number of bins that p is spread over. What the corrections
/// then sum to is taken from each by its power. Signals are laid out as for SourcePrior.
Grid within_trust_region(const Grid& corrections, const Grid& stems, const Grid& mixture, int rate,
                         const MaskReliability& masks);

}  // namespace stemfill
