#pragma once

#include <vector>

#include "restore/complete/masked_channel.h"
#include "restore/complete/tuning.h"
#include "spatial/covariance.h"

namespace stemfill {

/// The spatial covariance of a stem with these spectrograms and this predicted power.
SpatialCovariance stem_covariance(const Spectrogram& left, const Spectrogram& right,
                                  const Grid& power);

/// What is expected of one stem before the masks are looked at.
struct SourceBelief {
  Grid power;               ///< the mean over channels
  SpatialCovariance image;  ///< for two channels only
};

/// A complex Gaussian for each bin of one stem in one channel.
struct WienerPrior {
  Spectrogram mean;
  Grid precision;
};

/// The distribution of stems that are independent Gaussians and add up to the mixture: a Wiener
/// filter, which for two channels also tells the stems apart by their positions. Fills
/// `priors[channel][stem]`, which has room for the stems that are wanted.
void compute_wiener_priors(const std::vector<MaskedChannel>& channels,
                           const std::vector<SourceBelief>& sources, const Tuning& tuning,
                           float redundancy, float floor,
                           std::vector<std::vector<WienerPrior>>& priors);

}  // namespace stemfill
