#pragma once

// What the survey, the refinement and adding up share: their blocks and their grids.

#include <span>
#include <vector>

#include "spectral/blocks.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// The spectrograms of one channel, or of a pair.
using PairSpectra = std::vector<Spectrogram>;

/// Added to magnitudes at the Level of the mixture, so that ratios of silence are defined.
constexpr float kMagnitudeFloor = 1e-6F;

/// Hann windows of `size` at 3/4 overlap.
StftSettings hann_grid(Index size);
/// The size of the usual window.
Index refinement_window(int rate);
/// The size of that window at the rate of the band that is refined.
Index refinement_band_window(int rate);

/// Blocks of several seconds; the more stems and channels, the shorter.
BlockPlan plan_refinement(const AudioShape& shape, Index stems);

/// A stretch of each source.
std::vector<Samples> read_each(const AudioSources& sources, Interval stretch);
Samples sum_of(std::span<const Samples> stems);

/// The channels from `first` to the end of its pair.
PairSpectra pair_spectra(const Stft& stft, const Samples& samples, Index first, const Level& level);
/// The root of the mean power over the channels, plus kMagnitudeFloor.
Grid pair_magnitudes(const PairSpectra& spectra);

/// r^n / (1 + r^n), which is a half where `ratio` is 1.
float trust_in(double ratio, double steepness = 8);

/// Divides each by the sum of all, which must be positive.
void make_shares(std::vector<Grid>& weights);

}  // namespace stemfill
