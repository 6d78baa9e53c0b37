#pragma once

#include <array>
#include <vector>

#include "restore/complete/masked_channel.h"
#include "restore/complete/tuning.h"

namespace stemfill {

/// Where a stem stands between two channels: per frequency, their covariance over the stem's power.
struct StemImage {
  /// The image of a stem with these spectrograms and this predicted power.
  static StemImage of(const Spectrogram& left, const Spectrogram& right, const Grid& power);

  std::array<Signal, 2> gains;  ///< they add up to 2
  Eigen::ArrayXcf coherence;    ///< left times the conjugate of right
};

/// What is expected of one stem before the masks are looked at.
struct SourceBelief {
  Grid power;       ///< the mean over channels
  StemImage image;  ///< for two channels only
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
