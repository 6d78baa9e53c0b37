#include "restore/complete/trust_region.h"

#include <cmath>

#include "restore/complete/tuning.h"
#include "spectral/smoothing.h"
#include "spectral/stft_kernel.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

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

// The number of equal bins that would have the same sum and sum of squares.
double spread_of(const Grid& power) {
  return std::pow(power.cast<double>().sum(), 2) / (power.cast<double>().square().sum() + 1e-100);
}

}  // namespace

Grid within_trust_region(const Grid& corrections, const Grid& stems, const Grid& mixture,
                         Index window_size, double redundancy) {
  const Stft stft({Window::kHann, window_size, window_size / 2}, mixture.rows());
  const auto local_mean = [&](const Grid& power) {
    return gaussian_smoothed(power, kPosterior.trust_reach, kPosterior.trust_reach);
  };
  const double needed =
      kPosterior.cells * std::pow(std::max(redundancy / 2, 1.0), kPosterior.density_exponent);
  const Index others = stems.cols() / mixture.cols();
  // The second of two stems mirrors the first.
  const Index count = others == 1 ? 1 : others + 1;
  std::vector<Grid> gains(count);
  std::vector<Grid> powers(count);
  parallel_for(count, [&](Index stem) {
    const Grid own = channels_of(stem, stems, mixture);
    const Grid power = power_of(stft, own);
    const Grid rest = power_of(stft, mixture - own);
    const Grid moved = power_of(stft, channels_of(stem, corrections, 0 * mixture));
    const Grid change = local_mean(moved);
    const Grid overlap = local_mean(power.min(rest));
    const double cells = std::min(spread_of(change), spread_of(overlap));
    const double faintness =
        1 + kPosterior.faint_caution * change.sum() / (std::min(power.sum(), rest.sum()) + 1e-12);
    const auto caution =
        static_cast<float>(faintness / kPosterior.trust +
                           std::pow(faintness * needed / (cells + 1), kPosterior.cells_exponent));
    const double rows = spread_of(moved.rowwise().sum()) + 1e-12;
    const auto step =
        static_cast<float>(kPosterior.step / (1 + std::pow(kPosterior.rows / rows, 3)));
    gains[stem] = step / (1 + caution * change / (overlap + 1e-12F));
    powers[stem] = gains[stem].square() * change + 1e-20F;
  });
  const Grid trusted = stft.modify_all(corrections, [&](Index frame, Stft::Frames frames) {
    if (count == 1) {
      for (Complex* bins : frames) scale_bins(&gains[0](0, frame), stft.bins(), bins);
      return;
    }
    Signal total = Signal::Zero(stft.bins());
    for (const Grid& power : powers) total += power.col(frame);
    for (Index channel = 0; channel < mixture.cols(); ++channel) {
      const auto bins = [&](Index stem) {
        return Eigen::ArrayXcf::Map(frames[stem * mixture.cols() + channel], stft.bins());
      };
      Eigen::ArrayXcf excess = Eigen::ArrayXcf::Zero(stft.bins());
      for (Index stem = 0; stem < others; ++stem)
        excess += (gains[stem].col(frame) - gains.back().col(frame)) * bins(stem);
      for (Index stem = 0; stem < others; ++stem) {
        bins(stem) = gains[stem].col(frame) * bins(stem) - powers[stem].col(frame) / total * excess;
      }
    }
  });
  return trusted.colwise() / stft.coverage();
}

}  // namespace stemfill
