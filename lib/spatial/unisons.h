#pragma once

#include "spatial/microphone_spectra.h"

namespace stemfill {

/// Gives back to each microphone's `own` sound s what was taken from it in error, where its player
/// and another are in unison.
///
/// A filter learnt there fits the player's sound as well as the bleed. Being held back by its prior
/// it takes only a part, so that s still follows the estimated bleed b = x - s. True bleed leaves
/// no such trace. With <s, b> = sum s b* in one bin over a stretch of frames, and B = sum |b|^2
/// over all bins and frames,
///
///   u_f = sum |<s, b>|^2 / (<s, s> B)      over the stretches of three bins
///   D   = sum max(0, Re <s, b>) / B        over all stretches and bins, each bin's at most its b's
///
/// u is the share of B that is in doubt at one partial, in any phase. Many small shares cancel, and
/// a few large ones can cost more than the other bins gain. So with U the mean of u, weighted by
/// |b|^2, b is divided by 1 + (30 U u_f)^2. D is near 1 where the players double each other
/// throughout. So all are measured again, and b is divided by 1 + (220 D U)^2 sqrt(u_f).
///
/// Out of phase, a unison can instead leave s louder than x, which no true bleed does. In such a
/// partial b is also scaled by (sum |x|^2 / sum |s|^2)^2.
void spare_unisons(const MicrophoneSpectra& heard, MicrophoneSpectra& own);

}  // namespace stemfill
