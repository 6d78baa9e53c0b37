#pragma once

#include <vector>

#include "stemfill/restore/complete/complete.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// One channel of a mixture near full scale, and the binary mask of each of its stems.
struct MaskedChannel {
  Spectrogram mixture;
  std::vector<Grid> masks;
};

struct Posterior {
  /// For each channel, the signal of each stem.
  std::vector<std::vector<Signal>> stems;
  double doubt = 0;
};

/// The expected stems, given one or two channels of a mixture and which stem was loudest in each
/// bin. docs/complete.md gives the model.
Posterior complete_posterior(const Stft& stft, std::vector<MaskedChannel> channels,
                             const CompleteOptions& options, const Progress& progress);

}  // namespace stemfill
