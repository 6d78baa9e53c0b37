#pragma once

// Refinement takes channels in pairs, as left and right, which tell of each other.

#include <vector>

#include "spectral/blocks.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// The spectrograms of one channel, or of a pair.
using PairSpectra = std::vector<Spectrogram>;

/// Added to magnitudes at the Level of the mixture, so that ratios of silence are defined.
constexpr float kMagnitudeFloor = 1e-6F;

/// The channels from `first` to the end of its pair.
PairSpectra pair_spectra(const Stft& stft, const Samples& samples, Index first, const Level& level);

/// The root of the mean power over the channels, plus kMagnitudeFloor.
Grid pair_magnitudes(const PairSpectra& spectra);

/// Divides each by the sum of all, which must be positive.
void make_shares(std::vector<Grid>& weights);

}  // namespace stemfill
