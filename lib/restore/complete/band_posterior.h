#pragma once

#include <cstdint>
#include <vector>

#include "restore/complete/masked_channel.h"
#include "stemfill/core/progress.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

struct BandOptions {
  int rounds = 0;
  int solver_steps = 0;  ///< in each round
  int rank = 0;
  int first_updates = 0;  ///< of NMF, before the first round
  float doubt = 0;
  std::uint64_t seed = 0;
};

/// For each channel and stem, the spectrogram to add to the masked mixture. They add up to zero.
using BandChanges = std::vector<std::vector<Spectrogram>>;

/// The expected stems of one or two channels, given the mixture and the masks.
///
/// Each round fits NMF models of the stems' powers to the last estimate, forms the Wiener prior,
/// lets each bit of the masks cut off half of its bin's plane, and solves for the waveforms that
/// agree best with all of it.
BandChanges complete_band(const Stft& stft, const std::vector<MaskedChannel>& channels,
                          const BandOptions& options, const Progress& progress);

/// How far the masks should be doubted, from a short trial.
float estimate_doubt(const Stft& stft, const std::vector<MaskedChannel>& channels,
                     const Progress& progress);

}  // namespace stemfill
