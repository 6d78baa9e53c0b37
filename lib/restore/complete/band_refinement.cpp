#include "restore/complete/band_refinement.h"

#include <algorithm>
#include <array>

#include "restore/complete/evenness.h"
#include "restore/complete/lasting_shift.h"
#include "restore/complete/refinement_tuning.h"
#include "restore/complete/stem_models.h"
#include "spatial/wiener_filter.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// The samples of one channel or of a pair, a column each.
using PairSignals = Grid;

PairSignals pair_inverse(const Stft& stft, const PairSpectra& spectra) {
  PairSignals signals(stft.length(), std::ssize(spectra));
  for (Index c = 0; c < signals.cols(); ++c) signals.col(c) = stft.inverse(spectra[c]);
  return signals;
}

PairSpectra pair_forward(const Stft& stft, const PairSignals& signals) {
  PairSpectra spectra;
  for (const auto& channel : signals.colwise()) spectra.push_back(stft.forward(channel));
  return spectra;
}

// A rule that turns the stems' magnitudes into weights, of which masks are the ratios.
using MaskRule = std::function<std::vector<Grid>(std::vector<Grid> magnitudes)>;

// The rule that raises smoothed magnitudes to a power of 1 or 2.
MaskRule smoothing_rule(float bins, float frames, bool squares) {
  return [=](std::vector<Grid> weights) {
    parallel_for(std::ssize(weights), [&](Index n) {
      weights[n] = gaussian_smoothed(weights[n], bins, frames);
      if (squares) weights[n] = weights[n].square();
    });
    return weights;
  };
}

// The rule that raises a model's magnitudes to a power a little under 2.
MaskRule model_rule(const MaskRule& model) {
  return [=](std::vector<Grid> weights) {
    weights = model(std::move(weights));
    parallel_for(std::ssize(weights), [&](Index n) {
      weights[n] = (kRefinement.exponent * (weights[n] + kMagnitudeFloor).log()).exp();
    });
    return weights;
  };
}

// Cuts the stems anew from their sum.
class Remasker {
 public:
  Remasker(const Stft& stft, const std::vector<PairSpectra>& stems) : stems_(stems.size()) {
    parallel_for(std::ssize(stems), [&](Index n) { stems_[n] = pair_inverse(stft, stems[n]); });
    sum_ = stems_.front();
    for (std::size_t n = 1; n < stems_.size(); ++n) sum_ += stems_[n];
  }

  [[nodiscard]] std::vector<PairSignals> zeros() const {
    return {stems_.size(), PairSignals::Zero(sum_.rows(), sum_.cols())};
  }

  // Adds to `steps` `scale` times the way from each stem to what the rule's mask cuts at this
  // window size. Returns the masks.
  std::vector<Grid> add_steps(Index size, const MaskRule& rule, float scale,
                              std::vector<PairSignals>& steps) const {
    const Stft stft(hann_grid(size), sum_.rows());
    std::vector<Grid> masks(stems_.size());
    parallel_for(std::ssize(stems_),
                 [&](Index n) { masks[n] = pair_magnitudes(pair_forward(stft, stems_[n])); });
    masks = rule(std::move(masks));
    make_shares(masks);
    const PairSpectra sum = pair_forward(stft, sum_);
    parallel_for(std::ssize(stems_), [&](Index n) {
      for (Index c = 0; c < sum_.cols(); ++c) {
        steps[n].col(c) += scale * (stft.inverse(sum[c] * masks[n]) - stems_[n].col(c));
      }
    });
    return masks;
  }

 private:
  std::vector<PairSignals> stems_;
  PairSignals sum_;
};

// Each stem's place between the channels, from the bins that it dominates.
std::vector<SpatialCovariance> stereo_images(const std::vector<PairSpectra>& stems) {
  std::vector<Grid> shares;
  for (const PairSpectra& stem : stems) shares.push_back(pair_magnitudes(stem));
  shares = power_shares(std::move(shares));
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

// P: the multichannel Wiener estimate with these masks as powers, less the Wiener estimate of
// each channel alone. Only the phase between the channels is new to a separator that masks each.
std::vector<PairSpectra> spatial_steps(const std::vector<PairSpectra>& stems,
                                       const PairSpectra& sum, const std::vector<Grid>& masks) {
  constexpr Index kFramesPerTask = 32;
  const Index count = std::ssize(stems);
  const Index bins = sum[0].rows();
  std::vector<PairSpectra> steps(count,
                                 PairSpectra(sum.size(), Spectrogram::Zero(bins, sum[0].cols())));
  if (sum.size() == 1) return steps;
  const std::vector<SpatialCovariance> images = stereo_images(stems);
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
        for (Index n = 0; n < count; ++n) steps[n][c].col(t) = filter.mean(n, c) - alone.mean(n, 0);
      }
    }
  });
  return steps;
}

// How much of a stem S is still in the rest R. Independent sources are uncorrelated, so that is
// the separator's error.
struct Leakage {
  Leakage(const PairSpectra& stem, const PairSpectra& sum)
      : overlap(Grid::Zero(sum[0].rows(), sum[0].cols())) {
    constexpr float kDeviation = 3;  // bins and frames
    constexpr float kFloor = kMagnitudeFloor * kMagnitudeFloor;
    Grid cross = overlap;
    for (std::size_t c = 0; c < sum.size(); ++c) {
      const Spectrogram rest = sum[c] - stem[c];
      cross += (stem[c] * rest.conjugate()).real();
      overlap += (stem[c].abs2() * rest.abs2()).sqrt();
    }
    const Grid around = gaussian_smoothed(overlap, kDeviation, kDeviation);
    cosine = (gaussian_smoothed(cross, kDeviation, kDeviation) / (around + kFloor)).max(0);
    mean_cosine = cross.sum() / (overlap.sum() + kFloor);
    overlap += 1e-3F * around + kFloor * kFloor;
  }

  Grid overlap;       // about |S R|, and positive
  Grid cosine;        // rho: the mean cosine between S and R around each bin
  float mean_cosine;  // the same over all bins
};

// r^n / (1 + r^n), which is a half where `ratio` is 1.
float trust_in(double ratio, double steepness = 8) {
  return static_cast<float>(1 - 1 / (1 + std::pow(ratio, steepness)));
}

// nu. A step whose power lies in a few frames may follow the separator's mistake on one note.
float trust_in_spread(const PairSpectra& step) {
  const Grid power = pair_magnitudes(step).square();
  const double frames = evenness_of(power) * static_cast<double>(power.cols());
  return trust_in(frames / kRefinement.few_frames, 2);
}

}  // namespace

std::vector<PairSpectra> band_refinement(const Stft& stft, const std::vector<PairSpectra>& stems,
                                         const Progress& progress) {
  // In halves of the usual window. Models of several kinds and sizes err differently, so their mean
  // errs less.
  const std::array<std::pair<Index, MaskRule>, 3> models{
      {{8, low_rank_models}, {4, similar_frame_models}, {2, low_rank_models}}};
  const Index half = stft.settings().size / 2;
  const Remasker remasker(stft, stems);
  auto model = remasker.zeros();    // M
  auto soft = remasker.zeros();     // U
  auto blurred = remasker.zeros();  // V
  std::vector<Grid> masks;          // the last are on the grid of `stft`
  for (Index done = 0; const auto& [halves, kind] : models) {
    masks = remasker.add_steps(halves * half, model_rule(kind), 1.0F / models.size(), model);
    progress(++done, std::ssize(models) + 1);
  }
  remasker.add_steps(half, smoothing_rule(0, 2, false), 1, soft);
  remasker.add_steps(4 * half, smoothing_rule(1.5F, 1.5F, true), 1, blurred);

  const Index count = std::ssize(stems);
  const auto sum_over_stems = [&](const std::vector<PairSpectra>& all) {
    PairSpectra sum = all.front();
    for (Index n = 1; n < count; ++n) {
      for (std::size_t c = 0; c < sum.size(); ++c) sum[c] += all[n][c];
    }
    return sum;
  };
  const PairSpectra sum = sum_over_stems(stems);
  std::vector<PairSpectra> steps = spatial_steps(stems, sum, masks);
  parallel_for(count, [&](Index n) { masks[n] = pair_magnitudes(stems[n]); });
  make_shares(masks);
  std::vector<Grid> overlaps(count);
  parallel_for(count, [&](Index n) {
    auto [overlap, rho, mean_rho] = Leakage(stems[n], sum);
    const Grid sharpening = kRefinement.soft_step * rho.square().square();
    PairSpectra step;  // D
    for (Index c = 0; c < std::ssize(sum); ++c) {
      step.emplace_back(
          rho * (stft.forward(model[n].col(c) - kRefinement.blurred_step * blurred[n].col(c)) -
                 sharpening * stft.forward(soft[n].col(c))));
    }
    const LastingShift shift(step, sum, masks[n], kRefinement.lasting_frames);
    const float nu = trust_in_spread(step);
    // A real mask puts S and R in phase however good it is, and then only a steady step is
    // believed.
    const float plain = nu * kRefinement.model_step *
                        trust_in(kRefinement.trusted_cosine * std::sqrt(shift.dwell) /
                                 std::max(mean_rho, kMagnitudeFloor));
    const float lasting =
        nu * kRefinement.lasting_step * trust_in(shift.steadiness / kRefinement.trusted_shift);
    const Grid toward_place = trust_in_spread(steps[n]) * kRefinement.spatial_step * rho.cube();
    for (std::size_t c = 0; c < sum.size(); ++c) {
      steps[n][c] =
          plain * step[c] + lasting * (step[c] + shift.gain * sum[c]) + toward_place * steps[n][c];
    }
    overlaps[n] = std::move(overlap);
  });

  make_shares(overlaps);
  const PairSpectra excess = sum_over_stems(steps);
  parallel_for(count, [&](Index n) {
    for (std::size_t c = 0; c < sum.size(); ++c) steps[n][c] -= excess[c] * overlaps[n];
  });
  return steps;
}

}  // namespace stemfill
