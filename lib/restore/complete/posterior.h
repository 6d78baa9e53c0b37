#pragma once

#include <vector>

#include "restore/complete/masked_channel.h"
#include "stemfill/restore/complete/complete.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

struct Posterior {
  /// What to add to each column of the stems.
  Grid corrections;
  float doubt = 0;
  /// The mean of 1 / (1 + odds^2) over the bands, with the odds of shrinkage.h.
  double trust = 0;
};

/// Estimates the sources of masked stems. `stems` has a column for each of the one or two channels
/// of each stem but the last, which is what they leave of `mixture`.
///
/// The spectrum is cut into bands that are solved apart, each at a low sample rate and with effort
/// in step with what the masks lost there.
Posterior complete_posterior(const Stft& stft, int rate, const Grid& mixture, const Grid& stems,
                             const std::vector<MaskedChannel>& channels,
                             const CompleteOptions& options, const Progress& progress);

}  // namespace stemfill
