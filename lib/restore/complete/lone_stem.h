#pragma once

#include "stemfill/spectral/stft.h"

namespace stemfill {

/// What no spectrogram with the holes of `mask` can explain of the stem, in dB relative to what
/// the stem's own spectrogram holds in those holes.
double lone_misfit(const Stft& stft, const Signal& stem, const Grid& mask);

/// Completes a stem whose mixture is unknown, from the consistency of its spectrogram alone.
Signal complete_lone_stem(const Stft& stft, const Signal& stem, const Grid& mask);

}  // namespace stemfill
