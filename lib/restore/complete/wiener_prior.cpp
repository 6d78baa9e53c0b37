#include "restore/complete/wiener_prior.h"

#include "spatial/wiener_filter.h"

namespace stemfill {
namespace {

// Gives `filter` each stem's power in a frame, none less than its least share of the total.
void set_powers(const std::vector<MaskedChannel>& channels,
                const std::vector<SourceBelief>& sources, const Tuning& tuning, float floor,
                Index frame, WienerFilter& filter) {
  const float boost = (tuning.kept_boost - 1) / static_cast<float>(channels.size());
  Signal total = Signal::Zero(sources.front().power.rows());
  for (Index stem = 0; stem < std::ssize(sources); ++stem) {
    auto power = filter.power(stem);
    power.setOnes();
    for (const MaskedChannel& channel : channels) power += boost * channel.masks[stem].col(frame);
    power = power * sources[stem].power.col(frame) + 1e-3F * floor;
    total += power;
  }
  const float rest = 1 - tuning.least_share * static_cast<float>(sources.size());
  for (Index stem = 0; stem < std::ssize(sources); ++stem) {
    filter.power(stem) = rest * filter.power(stem) + tuning.least_share * total;
  }
}

}  // namespace

SpatialCovariance stem_covariance(const Spectrogram& left, const Spectrogram& right,
                                  const Grid& power) {
  CovarianceEstimator estimator(left.rows());
  for (Index frame = 0; frame < left.cols(); ++frame) {
    // This weight keeps one loud note from deciding the estimate.
    estimator.add(left.col(frame), right.col(frame), (power.col(frame) + 1e-12F).rsqrt());
  }
  return estimator.estimate({.smoothing = {1, 0.15F}, .loading = 0.01F});
}

void compute_wiener_priors(const std::vector<MaskedChannel>& channels,
                           const std::vector<SourceBelief>& sources, const Tuning& tuning,
                           float redundancy, float floor,
                           std::vector<std::vector<WienerPrior>>& priors) {
  // Each sample is in `redundancy` frames, so the variance of each grows by that factor.
  const float scale = tuning.prior_scale * redundancy / 2;
  const Spectrogram& first_channel = channels.front().mixture;
  const WienerFilter::Shape shape{.bins = first_channel.rows(),
                                  .channels = std::ssize(channels),
                                  .sources = std::ssize(sources),
                                  .wanted = std::ssize(priors.front()),
                                  .with_variances = true};
  std::vector<SpatialCovariance> covariances;
  for (const SourceBelief& source : sources) covariances.push_back(source.image);
  for_each_run_of_frames(shape.bins, first_channel.cols(), [&](Index first, Index count) {
    WienerFilter filter(shape, covariances);
    for (Index frame = first; frame < first + count; ++frame) {
      set_powers(channels, sources, tuning, floor, frame, filter);
      for (Index channel = 0; channel < shape.channels; ++channel) {
        filter.mixture(channel) = channels[channel].mixture.col(frame);
      }
      filter.apply();
      for (Index channel = 0; channel < shape.channels; ++channel) {
        for (Index stem = 0; stem < shape.wanted; ++stem) {
          WienerPrior& prior = priors[channel][stem];
          prior.mean.col(frame) = filter.mean(stem, channel);
          prior.precision.col(frame) = (scale * filter.variance(stem, channel) + floor).inverse();
        }
      }
    }
  });
}

}  // namespace stemfill
