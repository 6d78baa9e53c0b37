#pragma once

#include <vector>

#include "restore/complete/masked_channel.h"
#include "stemfill/restore/complete/complete.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

struct Posterior {
  /// For each channel, the signal of each stem.
  std::vector<std::vector<Signal>> stems;
  float doubt = 0;
};

/// The expected stems, given one or two channels of a mixture and which stem was loudest in each
/// bin. The spectrum is cut into bands that are solved apart, each at a low sample rate and with
/// effort in step with what is at stake in it.
Posterior complete_posterior(const Stft& stft, int rate, const std::vector<MaskedChannel>& channels,
                             const CompleteOptions& options, const Progress& progress);

}  // namespace stemfill
