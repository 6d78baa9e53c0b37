#pragma once

#include "spatial/microphone_spectra.h"

namespace stemfill {

/// Gives back to each microphone's `own` sound s what was taken from it in error, where its player
/// and another are in unison.
///
/// A filter learnt there fits the player's sound as well as the bleed. Being held back by its prior
/// it takes only a part, so that s still follows the estimated bleed b = x - s. True bleed leaves
/// no such trace. With sums over a stretch of frames inside the maximum, and the rest over bins,
///
///   u_f = sum max(0, Re sum s b*) / sum |b|^2
///
/// is the share of all b that is in doubt at one partial. Many small shares cancel, and a few large
/// ones can cost more than the other bins gain. So with U the mean of u, weighted by |b|^2, only
/// b / (1 + (400 U u_f)^2) is taken out.
///
/// Out of phase, a unison can instead leave s louder than x, which no true bleed does. In such a
/// partial b is also scaled by (sum |x|^2 / sum |s|^2)^2.
void spare_unisons(const MicrophoneSpectra& heard, MicrophoneSpectra& own);

}  // namespace stemfill
