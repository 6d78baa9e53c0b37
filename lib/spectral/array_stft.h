#pragma once

// Stft's forward() and inverse(), for a single use on arrays that the caller holds. Stft keeps and
// returns arrays as long as the signal, and their page faults take longer than the FFTs.

#include <functional>

#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// Fills `samples` with those of the signal from `start`. Called from several threads at once.
using SampleReader = std::function<void(Index start, Eigen::Ref<Signal> samples)>;

/// Fills `frames` with the first frames of a signal of this `length`. The grid may have any offset.
void stft_into(const StftSettings& settings, Index length, const SampleReader& read,
               Eigen::Ref<Spectrogram> frames);

/// Fills `signal` with the least-squares inverse (Griffin and Lim, 1984, equation 6), and with
/// zeros where none of the `frames` reaches.
void istft_into(const StftSettings& settings, const Eigen::Ref<const Spectrogram>& frames,
                Eigen::Ref<Signal> signal);

}  // namespace stemfill
