#include "restore/complete/spatial_steps.h"

#include <algorithm>
#include <array>

#include "restore/complete/refinement_tuning.h"
#include "restore/complete/trust.h"
#include "spatial/wiener_filter.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// Each stem's place between the channels, from the bins where its share of the power is high.
std::vector<SpatialCovariance> stereo_images(const std::vector<PairSpectra>& stems,
                                             const std::vector<Grid>& shares) {
  std::vector<SpatialCovariance> images(stems.size());
  parallel_for(std::ssize(stems), [&](Index n) {
    CovarianceEstimator estimator(shares[n].rows());
    for (Index t = 0; t < shares[n].cols(); ++t) {
      estimator.add(stems[n][0].col(t), stems[n][1].col(t), shares[n].col(t).square());
    }
    images[n] = estimator.estimate({.smoothing = {1, 1, 1, 1}, .compression = 1, .loading = 1e-3F});
  });
  return images;
}

// What a mask shares between a stem and the rest sits in one place in both, unless one was panned
// since. P would then take that for the place of its source.
float trust_in_balance(const PairSpectra& stem, const PairSpectra& sum) {
  const auto magnitude = [](const Spectrogram& own) -> Grid {
    return own.abs2().sqrt() + kMagnitudeFloor;
  };
  const std::array own{magnitude(stem[0]), magnitude(stem[1])};
  const std::array rest{magnitude(sum[0] - stem[0]), magnitude(sum[1] - stem[1])};
  const Grid weights = own[0].min(own[1]).min(rest[0]).min(rest[1]).sqrt();
  const float apart =
      (weights * (own[0] / own[1] * (rest[1] / rest[0])).log10()).sum() / weights.sum();
  return 1 - trust_in(20 * std::abs(apart) / kRefinement.trusted_balance, 4);
}

double energy_of(const PairSpectra& pair) {
  return pair[0].abs2().sum() + pair[1].abs2().sum() + kMagnitudeFloor;
}

// A stem far below the rest is mostly their leak, and P would add their reverberation to it.
float trust_in_levels(const PairSpectra& stem, const PairSpectra& sum) {
  const double ratio = energy_of(stem) / energy_of({sum[0] - stem[0], sum[1] - stem[1]});
  return trust_in(std::min(ratio, 1 / ratio) * std::pow(10.0, kRefinement.trusted_level / 10), 1);
}

}  // namespace

std::vector<PairSpectra> spatial_steps(const std::vector<PairSpectra>& stems,
                                       const PairSpectra& sum, const std::vector<Grid>& masks,
                                       const std::vector<Grid>& shares, bool are_as_cut) {
  constexpr Index kFramesPerTask = 32;
  const std::vector<SpatialCovariance> images = stereo_images(stems, shares);
  const Index count = std::ssize(masks);
  const Index bins = sum[0].rows();
  std::vector<PairSpectra> steps(count,
                                 PairSpectra(sum.size(), Spectrogram::Zero(bins, sum[0].cols())));
  Grid ahead = Grid::Zero(sum[0].cols(), count);  // P times the way to the first estimate
  parallel_chunks(sum[0].cols(), kFramesPerTask, [&](Index first, Index frames) {
    WienerFilter filter({.bins = bins, .channels = 2, .sources = count}, images);
    WienerFilter alone({.bins = bins, .channels = 1, .sources = count});
    for (Index t = first; t < first + frames; ++t) {
      for (const Index c : {0, 1}) filter.mixture(c) = sum[c].col(t);
      for (Index n = 0; n < count; ++n) filter.power(n) = masks[n].col(t);
      filter.apply();
      for (const Index c : {0, 1}) {
        alone.mixture(0) = sum[c].col(t);
        for (Index n = 0; n < count; ++n) {
          alone.power(n) = masks[n].col(t) * images[n].entries().col(c);
        }
        alone.apply();
        for (Index n = 0; n < count; ++n) {
          auto step = steps[n][c].col(t);
          step = filter.mean(n, c) - alone.mean(n, 0);
          ahead(t, n) += ((filter.mean(n, c) - stems[n][c].col(t)) * step.conjugate()).real().sum();
        }
      }
    }
  });
  parallel_for(count, [&](Index n) {
    float beta = trust_in_levels(stems[n], sum);
    if (!are_as_cut) {
      const double novelty = std::max(ahead.col(n).sum() / energy_of(steps[n]), 0.0);
      beta *= std::max(trust_in_balance(stems[n], sum),
                       trust_in(novelty / kRefinement.trusted_novelty, 16));
    }
    for (Spectrogram& channel : steps[n]) channel *= beta;
  });
  return steps;
}

}  // namespace stemfill
