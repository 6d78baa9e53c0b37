#pragma once

#include "stemfill/spectral/stft.h"

namespace stemfill {

/// What no spectrogram with the holes of `mask` can explain of the stem, in dB relative to what
/// the stem's own spectrogram holds in those holes.
double lone_misfit(const Stft& stft, const Signal& stem, const Grid& mask);

/// With more than half overlap, or a rectangular window, that gains nothing on average and harms
/// tonal stems.
inline bool can_complete_lone_stem(const StftSettings& settings) {
  return !settings.is_dense() && settings.window != Window::kRectangular;
}

/// Completes a stem whose mixture is unknown, from the consistency of its spectrogram alone.
Signal complete_lone_stem(const Stft& stft, const Signal& stem, const Grid& mask);

}  // namespace stemfill
