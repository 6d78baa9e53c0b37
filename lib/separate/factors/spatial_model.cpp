#include "separate/factors/spatial_model.h"

#include "core/tunable.h"
#include "spatial/wiener_filter.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct SpatialTuning {
  /// How many times the sources and their covariances are estimated in turn.
  int rounds = tunable("separate.spatial.rounds", 3, 1, 8);
  /// A bin's covariance is averaged over the bins this near, in Hz.
  double reach = tunable("separate.spatial.reach", 300.0, 0, 1500);
  /// In that average, a bin counts by its power raised to 1 minus this.
  float compression = tunable("separate.spatial.compression", 0.5F, 0, 1);
  /// The share of diffuse sound in a covariance, which limits how deep the filter cancels.
  float loading = tunable("separate.spatial.loading", 0.003F, 0.0005, 0.1);
};
const SpatialTuning kSpatial;

// Calls `use(frame, filter)` with the posterior of each of `frames`.
void for_each_posterior(const Spectrograms& mixture, const std::vector<Grid>& masks,
                        const std::vector<SpatialCovariance>& covariances, Interval frames,
                        const auto& use) {
  WienerFilter filter({.bins = mixture[0].rows(), .channels = 2, .sources = std::ssize(masks)},
                      covariances);
  for (Index frame = frames.start; frame < frames.end; ++frame) {
    for (const Index channel : {0, 1}) filter.mixture(channel) = mixture[channel].col(frame);
    for (Index source = 0; source < std::ssize(masks); ++source) {
      filter.power(source) = masks[source].col(frame);
    }
    filter.apply();
    use(frame, filter);
  }
}

}  // namespace

// R_j is estimated from sum_t m_jt^2 c_jt c_jt^H, with c_j the Wiener estimate under the last R and
// m_j the mask. The weight favours the frames in which the source is alone.
std::vector<SpatialCovariance> fit_spatial_covariances(const Spectrograms& mixture,
                                                       const std::vector<Grid>& masks,
                                                       double bin_spacing) {
  constexpr Index kRuns = 8;
  const Index bins = mixture[0].rows();
  const Index sources = std::ssize(masks);
  const CovarianceEstimator::Options options{
      .smoothing = std::vector<float>(static_cast<Index>(kSpatial.reach / bin_spacing) + 1, 1),
      .compression = kSpatial.compression,
      .loading = kSpatial.loading};
  std::vector covariances(sources, SpatialCovariance(bins));
  for (int round = 0; round < kSpatial.rounds; ++round) {
    std::vector sums(kRuns, std::vector(sources, CovarianceEstimator(bins)));
    parallel_for(kRuns, [&](Index run) {
      for_each_posterior(mixture, masks, covariances, part_of({0, mixture[0].cols()}, run, kRuns),
                         [&](Index frame, const WienerFilter& filter) {
                           for (Index source = 0; source < sources; ++source) {
                             sums[run][source].add(filter.mean(source, 0), filter.mean(source, 1),
                                                   masks[source].col(frame).square());
                           }
                         });
    });
    parallel_for(sources, [&](Index source) {
      for (Index run = 1; run < kRuns; ++run) sums[0][source].add(sums[run][source]);
      covariances[source] = sums[0][source].estimate(options);
    });
  }
  return covariances;
}

std::vector<Spectrograms> wiener_estimates(const Spectrograms& mixture,
                                           const std::vector<Grid>& masks,
                                           const std::vector<SpatialCovariance>& covariances) {
  constexpr Index kFramesPerRun = 32;
  std::vector<Spectrograms> parts(masks.size(), Spectrograms(2));
  for (Spectrograms& part : parts) {
    for (Spectrogram& channel : part) channel.resizeLike(mixture[0]);
  }
  const auto store = [&](Index frame, const WienerFilter& filter) {
    for (Index source = 0; source < std::ssize(parts); ++source) {
      for (const Index channel : {0, 1}) {
        parts[source][channel].col(frame) = filter.mean(source, channel);
      }
    }
  };
  parallel_chunks(mixture[0].cols(), kFramesPerRun, [&](Index first, Index count) {
    for_each_posterior(mixture, masks, covariances, {first, first + count}, store);
  });
  return parts;
}

}  // namespace stemfill
