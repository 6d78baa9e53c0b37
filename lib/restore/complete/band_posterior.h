#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "restore/complete/mask_likelihood.h"
#include "stemfill/core/progress.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// One band of masked stems, as signals at its own low rate.
struct MaskedBand {
  StftSettings grid;
  Grid mixture;  ///< samples x channels, of which there are one or two
  Grid stems;    ///< each channel of each stem but the last, which is what they leave
  PowerFloor floor;
  std::vector<MaskBits> bits;
};

struct BandOptions {
  /// Of the priors, which take turns.
  std::vector<Index> window_sizes;
  int rounds = 0;
  int steps = 0;  ///< of the solver, in each round
  int rank = 0;
  std::optional<float> doubt;
  std::uint64_t seed = 0;
};

struct BandEstimate {
  Grid corrections;  ///< to add to the stems
  Grid deviation;    ///< see SourcePrior::deviation()
  float doubt = 0;
  /// 1 less the cosine between the corrections and those of the first round with each prior.
  double drift = 0;
};

/// The stems that best suit both the masks and a model of their own sound.
///
/// Each round fits a SourcePrior to the last estimate, and then climbs the posterior that it makes
/// with the MaskLikelihood. The first round also tells how far the masks are to be doubted. The
/// result is the mean of the last round with each prior.
BandEstimate complete_band(const MaskedBand& band, const BandOptions& options,
                           const Progress& progress);

}  // namespace stemfill
