#include "restore/complete/trust_region.h"

#include <cmath>

#include "restore/complete/tuning.h"
#include "spectral/fft.h"
#include "spectral/smoothing.h"
#include "spectral/stft_kernel.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

constexpr float kTiny = 1e-20F;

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

Grid within_trust_region(const Grid& corrections, const Grid& stems, const Grid& mixture, int rate,
                         const MaskReliability& masks) {
  const Index size = fast_fft_size_near(kPosterior.trust_window * static_cast<double>(rate));
  const Stft stft({Window::kHann, size, size / 2}, mixture.rows());
  const auto local_mean = [&](const Grid& power) {
    return gaussian_smoothed(power, kPosterior.trust_reach, kPosterior.trust_reach);
  };
  const double of_masks = std::pow(masks.redundancy / 2, kPosterior.density_exponent) *
                          std::exp(kPosterior.doubt_caution * masks.doubt +
                                   kPosterior.leakage_caution * (1 - masks.confidence));
  const Index others = stems.cols() / mixture.cols();
  // The second of two stems mirrors the first.
  const Index count = others == 1 ? 1 : others + 1;
  std::vector<Grid> gains(count);
  std::vector<Grid> powers(count);
  parallel_for(count, [&](Index stem) {
    const Grid own = channels_of(stem, stems, mixture);
    const Grid power = power_of(stft, own);
    const Grid rest = power_of(stft, mixture - own);
    const Grid change =
        local_mean(power_of(stft, channels_of(stem, corrections, 0 * mixture))) + kTiny;
    const auto of_stem = static_cast<float>(
        of_masks * change.sum() / (std::min(power.sum(), rest.sum()) + kTiny) *
        std::pow(kPosterior.cells / spread_of(change), kPosterior.cells_exponent));
    const Grid odds = of_stem * change / (local_mean(power).min(local_mean(rest)) + kTiny) *
                      (kPosterior.share_exponent * (change / change.sum()).log()).exp();
    gains[stem] = (1 + odds).inverse();
    powers[stem] = gains[stem].square() * change + kTiny;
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
