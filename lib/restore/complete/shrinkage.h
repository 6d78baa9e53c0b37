#pragma once

#include "restore/complete/band_posterior.h"

namespace stemfill {

struct Shrunk {
  Grid corrections;
  double odds = 0;  ///< of a loss, for the stem that has the highest
};

/// The estimate's corrections, each scaled by how far this band shows that it can be trusted.
///
/// A mask loses sound only where stems meet, and resynthesis leaves that place in both: the overlap
/// min(|s|^2, |x - s|^2) measures it. A posterior whose variance is far above the overlap, or above
/// the energy of the stem or of the rest, imagines sound of which the stems have no trace. Filling
/// holes gives a stem about as much as it takes; the `transfer` is a correction's mean cosine with
/// the mixture. The bits of a smooth mask repeat each other. A correction that drifts from round to
/// round follows the prior's own errors. And a posterior mean is right only on average, which a
/// short recording or a few drum hits are not. The factor is step / (1 + odds), with
///
///   odds ~ (variance / sqrt(overlap energy))^a roughness^-b (1 + (passage / length)^2 / evenness)
///          exp(c transfer^2 + d (1 - confidence) + e drift) + (floor / overlap)^2
///
/// The last term is for each frame. It withholds corrections to errors that lie under the prior's
/// floor, as in a quiet passage. With <> a local mean, each bin is also divided by 1 +
/// <|correction|^2> / (trust <overlap>). What the corrections then sum to is taken from each by its
/// energy.
Shrunk shrunk_corrections(const BandEstimate& estimate, const MaskedBand& band, double rate);

}  // namespace stemfill
