#pragma once

#include "restore/complete/band_posterior.h"

namespace stemfill {

/// The estimate's corrections, each scaled by how far this band shows that it can be trusted.
///
/// A mask loses sound only where stems meet, and resynthesis leaves that place in both: the overlap
/// min(|s|^2, |x - s|^2) measures it. A posterior whose variance is far above the overlap imagines
/// sound of which the stems have no trace. Filling holes gives a stem about as much as it takes, so
/// a correction that is all one way rests on a biased mask or on a few drum hits. Its `transfer` is
/// its mean cosine with the mixture. And the bits of a smooth mask repeat each other. The factor is
/// step / (1 + odds), with
///
///   odds ~ (variance / overlap)^a violation^b roughness^-c (1 + (g variance / energy)^2)
///          exp(d transfer^2 + e doubt + f (1 - confidence))
///
/// The energy is that of the stem or, if less, of the rest, and the odds rise for short recordings.
/// With <> a local mean, each bin is also divided by 1 + <|correction|^2> / (trust <overlap>).
/// What the corrections then sum to is taken from each by its energy.
Grid shrunk_corrections(const BandEstimate& estimate, const MaskedBand& band, double rate);

}  // namespace stemfill
