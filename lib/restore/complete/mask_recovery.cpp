#include "restore/complete/mask_recovery.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "restore/complete/mask_recovery_kernel.h"

namespace stemfill {
namespace {

// By the last step, gains are pushed away from one half by this share.
constexpr float kFinalSharpening = 0.4F;

// The bins and frames that a mask must explain.
struct Interior {
  Interior(const Stft& stft, const FreeBins& free_bins)
      : first_bin(free_bins.low), bins(stft.bins() - free_bins.low - free_bins.high) {
    const StftSettings& grid = stft.settings();
    first_frame = ceil_div(grid.size / 2 - grid.offset, grid.hop);
    end_frame = (stft.length() - grid.size / 2 - grid.offset) / grid.hop + 1;
    if (end_frame - first_frame < 2) {  // so short a signal is taken to be padded with zeros
      first_frame = 0;
      end_frame = stft.frames();
    }
  }

  [[nodiscard]] bool has(Index frame) const { return first_frame <= frame && frame < end_frame; }

  // Errors in the frames outside reach about a window further in.
  [[nodiscard]] Interior core(const StftSettings& grid) const {
    const Index reach =
        std::min(ceil_div(3 * grid.size, 2 * grid.hop), (end_frame - first_frame) / 4);
    Interior inner = *this;
    inner.first_frame += reach;
    inner.end_frame -= reach;
    return inner;
  }

  Index first_bin;
  Index bins;
  Index first_frame;
  Index end_frame;
};

Misfit misfit_of(const Stft& stft, const Spectrogram& mixture, const Signal& stem,
                 const Signal& error_signal, const FreeBins& free_bins) {
  const Interior inside = Interior(stft, free_bins).core(stft.settings());
  Eigen::ArrayXd shared = Eigen::ArrayXd::Zero(stft.frames());
  Eigen::ArrayXd error = shared;
  stft.analyse(stem, [&](Index frame, const Stft::Bins& bins) {
    if (!inside.has(frame)) return;
    shared[frame] = shared_energy(&mixture(inside.first_bin, frame), bins.data() + inside.first_bin,
                                  inside.bins);
  });
  Grid power(stft.bins(), stft.frames());
  stft.analyse(error_signal, [&](Index frame, const Stft::Bins& bins) {
    power.col(frame) = bins.abs2();
    if (!inside.has(frame)) return;
    error[frame] = power.col(frame).segment(inside.first_bin, inside.bins).sum();
  });
  return {error, shared, power};
}

}  // namespace

double Misfit::decibels() const {
  constexpr double kSilence = 1e-30;
  return 10 * std::log10((error.sum() + kSilence) / (shared.sum() + kSilence));
}

Eigen::ArrayXd Misfit::decibels_by_run(Index frames) const {
  const double faint = 3e-3 * shared.mean() * static_cast<double>(frames);
  std::vector<double> runs;
  for (Index first = 0; first + frames <= error.size(); first += frames) {
    const double own = shared.segment(first, frames).sum();
    if (own > faint)
      runs.push_back(10 * std::log10(error.segment(first, frames).sum() / own + 1e-10));
  }
  return Eigen::ArrayXd::Map(runs.data(), std::ssize(runs));
}

Signal Misfit::explained(const StftSettings& settings, double most_decibels) const {
  const double most = std::pow(10.0, most_decibels / 10);
  const Index reach = ceil_div(4 * settings.size, settings.hop);
  return Signal::NullaryExpr(error.size(), [&](Index frame) {
    const Index first = std::max<Index>(frame - reach, 0);
    const Index count = std::min(frame + reach + 1, error.size()) - first;
    return error.segment(first, count).sum() < most * shared.segment(first, count).sum() ? 1.0F
                                                                                         : 0.0F;
  });
}

// Douglas-Rachford splitting between the spectrograms that resynthesise to the stem and those that
// are the mixture's times a gain from 0 to 1. It needs half the steps of projected gradients at
// half overlap, and unlike them finds the mask at 3/4 and 7/8.
RecoveredMask recover_mask(const Stft& stft, const Spectrogram& mixture, const Signal& stem,
                           int steps, const FreeBins& free_bins) {
  const Interior inside(stft, free_bins);
  const Signal share = stft.coverage().inverse();
  Spectrogram masked = Spectrogram::Zero(stft.bins(), stft.frames());
  Grid gains(stft.bins(), stft.frames());
  Signal error = stem;
  for (int step = 1; step <= steps; ++step) {
    const float sharpness =
        1 + kFinalSharpening * static_cast<float>(step) / static_cast<float>(steps);
    const Signal reflected = stft.modify(error, [&](Index frame, Stft::Bins bins) {
      const auto advance = [&](Index first, Index count, bool is_free) {
        advance_recovery({&mixture(first, frame), &masked(first, frame), &gains(first, frame),
                          &bins[first], count},
                         {sharpness, is_free, step == steps});
      };
      advance(inside.first_bin, inside.bins, !inside.has(frame));
      if (free_bins.low > 0) advance(0, free_bins.low, true);
      if (free_bins.high > 0) advance(stft.bins() - free_bins.high, free_bins.high, true);
    });
    error = stem - reflected * share;
  }
  return {std::move(gains), misfit_of(stft, mixture, stem, error, free_bins)};
}

double most_misfit_beside(double best) {
  constexpr double kMostMisfit = -12;
  constexpr double kOverBest = 4;
  return std::max(kMostMisfit, best + kOverBest);
}

int recovery_steps(const StftSettings& settings) { return settings.is_dense() ? 32 : 10; }

Misfit mask_misfit(const Stft& stft, const Spectrogram& mixture, const Signal& stem,
                   const Grid& mask) {
  return misfit_of(stft, mixture, stem, stem - stft.inverse(mask * mixture), {});
}

}  // namespace stemfill
