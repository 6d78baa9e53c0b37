#pragma once

#include "restore/complete/band_posterior.h"

namespace stemfill {

/// The estimate's corrections, each scaled by how far this band shows that it can be trusted.
///
/// A mask loses sound only where stems meet, and resynthesis leaves that place in both: the overlap
/// min(|s|^2, |x - s|^2) measures it. A posterior whose variance is far above the overlap imagines
/// sound of which the stems have no trace. And a posterior mean is right only on average, so a
/// correction that rests on a few drum hits may well lose. The factor is step / (1 + odds), with
///
///   odds = (variance / overlap)^a (variance / energy)^b (cells / (n roughness))^c
///          (violation / ideal_violation)^d exp(e doubt + f (1 - confidence))
///
/// The energy is that of the stem or, if less, of the rest. With <> a local mean, a power p is
/// spread over (sum <p>)^2 / sum <p>^2 bins; n is the fewer for the overlap and for the correction.
/// The bits of a smooth mask repeat each other, so they count by its roughness. Each bin is
/// also divided by 1 + <|correction|^2> / (trust <overlap>).
/// What the corrections then sum to is taken from each by its energy.
Grid shrunk_corrections(const BandEstimate& estimate, const MaskedBand& band, double rate);

}  // namespace stemfill
