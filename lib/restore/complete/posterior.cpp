#include "restore/complete/posterior.h"

#include <algorithm>
#include <cmath>

#include "restore/complete/band_posterior.h"
#include "restore/complete/mask_bias.h"
#include "restore/complete/shrinkage.h"
#include "restore/complete/subbands.h"
#include "restore/complete/tuning.h"
#include "restore/complete/winners.h"
#include "spectral/fft.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// The share of each bin's power that is its own, and did not leak in through the window's sidelobes
// or edges: what a Blackman window finds there.
Grid own_shares(StftSettings grid, const Signal& mixture) {
  const auto density = [&] {
    const Stft stft(grid, mixture.size());
    return gaussian_smoothed(stft.forward(mixture).abs2() / stft.window().square().sum(),
                             kPosterior.reach, kPosterior.reach);
  };
  const Grid all = density();
  grid.window = Window::kBlackman;
  return (density() / (all + 1e-20F)).min(1);
}

// The bits of one band. One that was decided by leakage, or that is too faint beside the error of
// reading it back, says little.
MaskBits bits_in(const Subband& band, const MaskedChannel& channel, const Signal& mixture,
                 Index stems) {
  const Stft stft(band.grid, mixture.size());
  const Interval rows = band.bins.within({0, channel.mixture.rows()});
  MaskBits bits{Grid::Zero(stft.bins(), stft.frames()), Grid::Zero(stft.bins(), stft.frames()), {}};
  const auto part = [&](const auto& grid) { return grid.middleRows(rows.start, rows.size()); };
  const Grid power = part(channel.mixture).abs2();
  Grid error = part(channel.error);
  stft.analyse(mixture, [&](Index frame, const Stft::Bins& bins) {
    const Signal own = bins.head(rows.size()).abs2();
    error.col(frame) += (own.sqrt() - power.col(frame).sqrt()).square();
  });
  bits.winner.topRows(rows.size()) = part(channel.winner);
  bits.confidence.topRows(rows.size()) =
      power / (power + kPosterior.misfit_weight * smoothed(error, {1, 1}, {1, 1}) + 1e-20F);
  if (band.grid.window != Window::kBlackman) bits.confidence *= own_shares(band.grid, mixture);
  bits.biases = biases_of(part(channel.winner), power.sqrt(), band.grid, stems);
  return bits;
}

// For each bin, the power that the masks are likely to have put in the wrong stem. They lose most
// where they switch between stems inside a strong sound.
Signal stakes_of(const std::vector<MaskedChannel>& channels) {
  const Index bins = channels.front().mixture.rows();
  Signal stakes = Signal::Zero(bins);
  for (const MaskedChannel& channel : channels) {
    for (Index frame = 0; frame < channel.mixture.cols(); ++frame) {
      const Signal power = channel.mixture.col(frame).abs2();
      const auto winner = channel.winner.col(frame);
      stakes.head(bins - 1) += differ(winner.head(bins - 1), winner.tail(bins - 1)) *
                               power.head(bins - 1).min(power.tail(bins - 1));
    }
  }
  return stakes / (stakes.sum() + 1e-30F);
}

// `worth` is what a step gains for its cost: 1 in a band with its fair share of the stakes.
BandOptions effort_for(const Subband& band, double worth, const CompleteOptions& options) {
  constexpr int kLeastSteps = 3;
  constexpr int kLeastRank = 8;
  const double effort =
      std::min(std::pow(worth / kPosterior.full_worth, kPosterior.effort_exponent), 1.0);
  const auto scaled = [&](int full, int least) {
    return std::max(static_cast<int>(std::lround(effort * full)), std::min(least, full));
  };
  BandOptions chosen{.window_sizes = {},
                     .rounds = scaled(options.iterations.value_or(kPosterior.rounds), 1),
                     .steps = scaled(kPosterior.steps, kLeastSteps),
                     .rank = scaled(options.rank.value_or(kPosterior.rank), kLeastRank),
                     .doubt = options.doubt,
                     .seed = options.seed};
  const double samples = kPosterior.window * band.rate;
  const double ratio = std::sqrt(kPosterior.window_ratio);
  chosen.window_sizes = {fast_fft_size_near(samples * ratio), fast_fft_size_near(samples / ratio)};
  if (chosen.rounds == 1) chosen.window_sizes = {fast_fft_size_near(samples)};
  return chosen;
}

}  // namespace

Posterior complete_posterior(const Stft& stft, int rate, const Grid& mixture, const Grid& stems,
                             const std::vector<MaskedChannel>& channels,
                             const CompleteOptions& options, const Progress& progress) {
  const Subbands subbands(stft.settings(), stft.length(), rate);
  const std::vector<Subband>& bands = subbands.bands();
  const Signal stakes = stakes_of(channels);
  std::vector<Grid> mixtures = subbands.split(mixture);
  std::vector<Grid> parts = subbands.split(stems);
  const Index count = stems.cols() / mixture.cols() + 1;
  Signal doubts(bands.size());
  Eigen::ArrayXd trusts(bands.size());
  parallel_for(std::ssize(bands), progress, [&](Index n, const Progress& own) {
    std::vector<MaskBits> bits;
    for (Index channel = 0; channel < mixture.cols(); ++channel)
      bits.push_back(bits_in(bands[n], channels[channel], mixtures[n].col(channel), count));
    const float level = std::sqrt(mixtures[n].square().mean()) + 1e-10F;
    mixtures[n] /= level;
    parts[n] /= level;
    PowerFloor floor(mixtures[n], bands[n].rate);
    const MaskedBand band{bands[n].grid, std::move(mixtures[n]), std::move(parts[n]),
                          std::move(floor), std::move(bits)};
    const float stake = bands[n].core.of(stakes).sum();
    const double width =
        static_cast<double>(bands[n].bins.size()) / static_cast<double>(stft.bins());
    const BandEstimate estimate =
        complete_band(band, effort_for(bands[n], stake / width, options), own);
    const auto [corrections, odds] = shrunk_corrections(estimate, band, bands[n].rate);
    parts[n] = level * corrections;
    trusts[n] = stake / (1 + odds * odds);
    doubts[n] = stake * estimate.doubt;
  });
  return {subbands.join(parts), doubts.sum(), trusts.sum()};
}

}  // namespace stemfill
