#include "restore/complete/shrinkage.h"

#include <cmath>
#include <utility>

#include "restore/complete/trust.h"
#include "restore/complete/tuning.h"
#include "restore/complete/winners.h"
#include "spectral/fft.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

constexpr float kLeastEnergy = 1e-12F;

// The channels of one stem. The last is what the others leave of `whole`.
Grid channels_of(Index stem, const Grid& signals, Grid whole) {
  const Index channels = whole.cols();
  if (stem * channels < signals.cols()) return signals.middleCols(stem * channels, channels);
  for (Index first = 0; first < signals.cols(); first += channels) {
    whole -= signals.middleCols(first, channels);
  }
  return whole;
}

Grid power_of(const Stft& stft, const Grid& channels) {
  Grid power = Grid::Zero(stft.bins(), stft.frames());
  for (const auto& channel : channels.colwise()) {
    stft.analyse(channel,
                 [&](Index frame, const Stft::Bins& bins) { power.col(frame) += bins.abs2(); });
  }
  return power;
}

struct Change {
  Grid power;
  double transfer;  // the mean cosine between a correction and the mixture, by that power
};

Change change_of(const Stft& stft, const Grid& correction, const Grid& mixture) {
  Grid power = Grid::Zero(stft.bins(), stft.frames());
  double along = 0;
  for (Index channel = 0; channel < mixture.cols(); ++channel) {
    const Spectrogram e = stft.forward(correction.col(channel));
    const Spectrogram x = stft.forward(mixture.col(channel));
    const Grid own = e.abs2();
    const Grid products = e.real() * x.real() + e.imag() * x.imag();
    along += (products * (own / (x.abs2() + kLeastEnergy)).sqrt()).sum();
    power += own;
  }
  const double transfer = along / (power.sum() + kLeastEnergy);
  return {std::move(power), transfer};
}

// The share of a mask's changes of winner, from a row to that `step` below, which are followed by
// another. Loud bins count most.
double roughness_of(const Grid& winner, const Grid& magnitude, double step) {
  const Index apart = std::max<Index>(std::lround(step), 1);
  if (winner.rows() <= 2 * apart) return 0;
  const auto part = [&](const Grid& grid, Index n) {
    return grid.middleRows(n * apart, grid.rows() - 2 * apart);
  };
  const Grid weight = part(magnitude, 0).min(part(magnitude, 1)).min(part(magnitude, 2));
  const auto changes = [&](Index n) { return differ(part(winner, n), part(winner, n + 1)); };
  return 2 * (weight * changes(0) * changes(1)).sum() /
         ((weight * (changes(0) + changes(1))).sum() + kLeastEnergy);
}

double odds_of_mask(const MaskBits& bits, const StftSettings& grid, const Signal& mixture) {
  const Grid magnitude = Stft(grid, mixture.size()).forward(mixture).abs2().sqrt();
  const double confidence = (bits.confidence * magnitude).sum() / (magnitude.sum() + kLeastEnergy);
  const auto size = static_cast<double>(grid.size);
  // Bits are nearly independent two bins of the window's own size apart, or half a window.
  const double roughness = std::min(
      roughness_of(bits.winner, magnitude, static_cast<double>(2 * grid.fft_size()) / size),
      roughness_of(bits.winner.transpose(), magnitude.transpose(),
                   size / static_cast<double>(2 * grid.hop)));
  return std::exp(kShrinkage.leakage_weight * (1 - confidence)) /
         std::pow(roughness + kShrinkage.least_roughness, kShrinkage.roughness_exponent);
}

// `shared_odds` is the factor of the odds that is the same for all stems.
Shrunk shrunk(const Grid& correction, const Grid& deviation, const Grid& stem, const Grid& rest,
              const PowerFloor& floor, double shared_odds, double rate) {
  const Index size = fast_fft_size_near(kShrinkage.window * rate);
  const Stft stft({Window::kHann, size, size / 2}, stem.rows());
  const auto local_mean = [](const Grid& power) {
    return gaussian_smoothed(power, kShrinkage.reach, kShrinkage.reach);
  };
  const Grid own = power_of(stft, stem);
  const Grid others = power_of(stft, rest);
  const Grid overlap = local_mean(own.min(others));
  const auto [change, transfer] = change_of(stft, correction, stem + rest);
  const double vagueness =
      power_of(stft, deviation).sum() /
      (std::sqrt(overlap.sum()) * std::sqrt(std::min(own.sum(), others.sum())) + kLeastEnergy);
  const double brevity =
      1 + std::pow(kShrinkage.passage * rate / static_cast<double>(stem.rows()), 2) /
              evenness_of(change);
  const double odds = kShrinkage.odds * brevity * shared_odds *
                      std::pow(vagueness, kShrinkage.variance_exponent) *
                      std::exp(kShrinkage.transfer_weight * transfer * transfer);
  // For each frame.
  const Grid faintness = static_cast<float>(stem.cols()) * floor.in_frames(stft) /
                         (overlap.colwise().mean() + kLeastEnergy);
  const Grid steps = kShrinkage.step / (static_cast<float>(1 + odds) + faintness.square());
  const Grid gains =
      (1 + local_mean(change) / (kShrinkage.trust * overlap + kLeastEnergy)).inverse().rowwise() *
      steps.row(0);
  Grid kept(correction.rows(), correction.cols());
  for (Index n = 0; n < kept.cols(); ++n) kept.col(n) = stft.weigh(correction.col(n), gains);
  return {kept.colwise() / stft.coverage(), odds};
}

}  // namespace

Shrunk shrunk_corrections(const BandEstimate& estimate, const MaskedBand& band, double rate) {
  const Index channels = band.mixture.cols();
  double shared_odds = std::exp(kShrinkage.drift_weight * estimate.drift);
  for (Index n = 0; n < channels; ++n) {
    shared_odds *= std::pow(odds_of_mask(band.bits[n], band.grid, band.mixture.col(n)),
                            1 / static_cast<double>(channels));
  }
  // The second of two stems mirrors the first, and has no deviation of its own.
  const Index count = estimate.deviation.cols() / channels;
  std::vector<Shrunk> steps(count);
  parallel_for(count, [&](Index stem) {
    const Grid own = channels_of(stem, band.stems, band.mixture);
    steps[stem] = shrunk(channels_of(stem, estimate.corrections, 0 * band.mixture),
                         estimate.deviation.middleCols(stem * channels, channels), own,
                         band.mixture - own, band.floor, shared_odds, rate);
  });
  if (count == 1) return steps[0];
  Grid excess = 0 * band.mixture;
  double total = kLeastEnergy;
  double odds = 0;
  for (const auto& [step, own_odds] : steps) {
    odds = std::max(odds, own_odds);
    excess += step;
    total += step.square().sum();
  }
  Grid corrections(band.stems.rows(), band.stems.cols());
  for (Index stem = 0; stem + 1 < count; ++stem) {
    const Grid& step = steps[stem].corrections;
    const auto share = static_cast<float>(step.square().sum() / total);
    corrections.middleCols(stem * channels, channels) = step - share * excess;
  }
  return {std::move(corrections), odds};
}

}  // namespace stemfill
