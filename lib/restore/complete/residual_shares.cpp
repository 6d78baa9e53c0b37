#include "restore/complete/residual_shares.h"

#include <algorithm>

#include "restore/complete/refinement_grid.h"
#include "restore/complete/stem_samples.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {

Index first_dropped_bin(const Stft& stft, int rate, std::optional<double> cutoff) {
  if (!cutoff) return stft.bins();
  const Index bin = std::lround(*cutoff / rate * static_cast<double>(stft.settings().size));
  return std::clamp<Index>(bin, 4, stft.bins());
}

namespace {

// Each stem's share of the dropped band, as a row of frames.
std::vector<Grid> dropped_band_shares(const std::vector<Grid>& magnitudes, Index dropped) {
  std::vector<Grid> top;
  std::vector<Grid> whole;
  for (const Grid& stem : magnitudes) {
    top.emplace_back(stem.middleRows(dropped - dropped / 4, dropped / 4).square().colwise().sum());
    whole.emplace_back(stem.topRows(dropped).colwise().sum().square());
  }
  make_shares(top);
  make_shares(whole);
  std::vector<Grid> usual;
  Grid unclaimed = Grid::Ones(1, top.front().cols());
  for (std::size_t n = 0; n < top.size(); ++n) {
    usual.emplace_back(Grid::Constant(1, top[n].cols(), top[n].mean()).square().square());
    top[n] *= whole[n];
    unclaimed -= top[n];
  }
  make_shares(usual);
  for (std::size_t n = 0; n < top.size(); ++n) top[n] += unclaimed.max(0) * usual[n];
  return top;
}

}  // namespace

std::vector<Grid> residual_shares(std::vector<Grid> magnitudes, Index dropped) {
  const std::vector<Grid> above = dropped_band_shares(magnitudes, dropped);
  parallel_for(std::ssize(magnitudes), [&](Index n) {
    Grid& weights = magnitudes[n];
    weights = gaussian_smoothed(weights, 1, 1).sqrt();
    weights.bottomRows(weights.rows() - dropped).rowwise() = above[n].row(0);
  });
  make_shares(magnitudes);
  return magnitudes;
}

void add_up(std::span<Samples> stems, const Samples& mixture, int rate,
            std::optional<double> cutoff) {
  const Samples residual = mixture - sum_of(stems);
  if ((residual == 0).all()) return;
  // A silent stem stays silent, unless all are.
  std::vector<Samples*> takers;
  for (Samples& stem : stems) {
    if ((stem != 0).any()) takers.push_back(&stem);
  }
  if (takers.empty()) takers.push_back(&stems.back());

  const Level level = Level::of(Samples(mixture.abs() + residual.abs()));
  const Stft stft(hann_grid(refinement_window(rate)), mixture.rows());
  for (Index first = 0; first < mixture.cols(); first += 2) {
    std::vector<Grid> shares(takers.size());
    parallel_for(std::ssize(takers), [&](Index n) {
      shares[n] = pair_magnitudes(pair_spectra(stft, *takers[n], first, level));
    });
    shares = residual_shares(std::move(shares), first_dropped_bin(stft, rate, cutoff));
    const PairSpectra left = pair_spectra(stft, residual, first, level);
    parallel_for(std::ssize(takers), [&](Index n) {
      for (Index channel = first; const Spectrogram& spectrogram : left) {
        takers[n]->col(channel++) += level.restored(stft.inverse(spectrogram * shares[n]));
      }
    });
  }
  // What single precision has lost.
  *takers.back() += mixture - sum_of(stems);
}

}  // namespace stemfill
