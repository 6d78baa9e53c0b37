#pragma once

#include "stemfill/spectral/stft.h"

namespace stemfill {

/// How much of a stem a binary mask leaves unexplained in each frame; zero in those at the ends.
struct Misfit {
  Eigen::ArrayXd error;
  /// The yardstick: over the bins, the lesser energy of the stem and of the rest of the mixture.
  Eigen::ArrayXd shared;
  Grid power;  ///< of the error in each bin

  /// Over all frames. Binary masks on the right grid reach -25 or less; soft masks and clean stems
  /// stay above -15, as a rule.
  [[nodiscard]] double decibels() const;
  /// The same for each run of so many frames in which the stems do overlap.
  [[nodiscard]] Eigen::ArrayXd decibels_by_run(Index frames) const;
  /// For each frame, 1 if the mask explains the stem around it, otherwise 0.
  [[nodiscard]] Signal explained(const StftSettings& settings, double most_decibels) const;
};

/// Above this misfit in its most telling excerpt, a stem was not cut by a binary mask on a grid.
constexpr double kMaxBinaryMisfit = -18;

/// The most in any other passage or stem, given that in the most telling. It is laxer, since the
/// grid is known and quiet passages have more noise.
double most_misfit_beside(double best);

struct FreeBins {
  Index low = 0;
  Index high = 0;
};

struct RecoveredMask {
  /// Near 1 where the stem kept the mixture's bin, near 0 where it has a hole.
  Grid gains;
  /// That of the rounded gains.
  Misfit misfit;
};

/// Reads back the binary mask that cut `stem` from the spectrogram `mixture`.
///
/// Frames that reach past the signal may hold anything, since the stem may have been trimmed or
/// padded in another way; so may `free_bins` at each end of the spectrum.
RecoveredMask recover_mask(const Stft& stft, const Spectrogram& mixture, const Signal& stem,
                           int steps, const FreeBins& free_bins = {});

/// Steps enough to recover a mask. Beyond half overlap it has more bins than the stem has samples,
/// and only their being binary settles them.
int recovery_steps(const StftSettings& settings);

/// The misfit of a mask that is given.
Misfit mask_misfit(const Stft& stft, const Spectrogram& mixture, const Signal& stem,
                   const Grid& mask);

}  // namespace stemfill
