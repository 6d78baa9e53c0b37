#pragma once

#include "spatial/microphone_spectra.h"

namespace stemfill {

/// Gives back to each microphone's `own` sound s what was taken from it in error, where its player
/// and another are in unison.
///
/// A filter learnt there fits the player's sound as well as the bleed. Being held back by its prior
/// it takes only a part, so that s still follows the estimated bleed b = x - s. The residue of true
/// bleed follows b too, but is far fainter than b. So with <s, b> = sum s b* in one bin over a
/// stretch of frames, the energy in doubt and its coherence are
///
///   m = <b, b> <s, s> / (<b, b> + <s, s>),   c = |<s, b>|^2 / (<s, s> <b, b>)
///
/// Sums are over all stretches, and over a partial's three bins if they have the index f. With B
/// the sum of <b, b>, b is divided by three terms:
///
///   1 + (150 V v_f)^2     A lone partial, in any phase, can cost more than the other bins gain.
///                         v_f = sum_f m c^2 / B, and V is its mean weighted by B_f. The other
///                         terms measure what this one leaves
///   1 + 1400 D^3 K u_f    Loud partials. D = sum Re <s, b> / B, with each term from 0 to <b, b>,
///                         K = sum m c / sum m and u_f = sum_f m / B
///   1 + (24000 H^3 O Q)^3 A doubled part. H is the mean of sum_f m c^2 / B_f weighted by
///                         sqrt(B_f), so that faint partials count. O is the slope of b's magnitude
///                         spectrum on that of s: what a wrong b would take of the track. Q is the
///                         mean of B_f / B weighted by <b, b>: over the many partials of chords,
///                         the few that two players share average out
void spare_unisons(const MicrophoneSpectra& heard, MicrophoneSpectra& own);

}  // namespace stemfill
