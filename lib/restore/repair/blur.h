#pragma once

// Dither, resampling and lossy coding leave no equal samples on a rail. What remains is a peak at
// the top of the histogram of samples, as wide as the noise that they added.
//
// Each function takes the loud excerpts of a channel, and returns at most two rails, sorted.

#include "restore/repair/ceiling.h"

namespace stemfill {

/// The rails at which the histogram has a peak that clipping may explain.
std::vector<JudgedRail> find_blurred_rails(const std::vector<Waveform>& excerpts);

/// For sound that the user says is clipped and that shows no rail: on each side, the level x of the
/// first peak of x^p N(x), where N samples lie beyond x. N falls fastest at a rail, however few or
/// many samples are on it. A later peak is that of a louder sound, such as a knock.
std::vector<Rail> assumed_rails(const std::vector<Waveform>& excerpts);

/// The rails at a positive `level` that the user gave, with the blur that the samples beyond show.
std::vector<Rail> blurred_rails_at(const std::vector<Waveform>& excerpts, double level);

}  // namespace stemfill
