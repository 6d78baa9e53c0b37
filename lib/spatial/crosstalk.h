#pragma once

#include "spatial/microphone_spectra.h"
#include "stemfill/core/progress.h"

namespace stemfill {

/// The window that crosstalk is modelled at, in seconds. Frames overlap by 3/4.
constexpr double kCrosstalkWindow = 0.128;

/// Each microphone's own sound s_m, where it hears that of the others through filters:
///
///   x_mft = s_mft + sum_k sum_l h_mkfl a_mk(t-l) s_kf(t-l)
///   s_mft ~ N(0, v_mft),   h_mkfl ~ N(0, gamma_mkfl)
///
/// This is determined separation as in ILRMA, but with filters longer than a frame, with v the
/// local mean of |s|^2, and with a prior on the filters. Gamma is smooth over frequency, and is
/// estimated from the filters themselves. Sound takes time to arrive, so a filter is dropped in any
/// band where it answers as much before its source as after: there two players only play the same.
/// The gain a is about 1, and follows a fader or a compressor on either track. Last comes
/// spare_unisons().
///
/// `leaks`(m, k) is about the least power of k's sound in m, as a share of that in k. It bounds the
/// filters, though never under -20 dB, and 0 leaves k in m. Gamma starts from `least_leaks`, the
/// same where k is most surely alone. From below it grows to the level that most bins agree on, but
/// from above it can stay at that of a doubled part, which filters so large then cancel.
MicrophoneSpectra without_crosstalk(const MicrophoneSpectra& heard, const Grid& leaks,
                                    const Grid& least_leaks, const Progress& progress = {});

}  // namespace stemfill
