#include "restore/complete/mask_levels.h"

#include <cmath>
#include <optional>

#include "spectral/blocks.h"
#include "spectral/smoothing.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

constexpr float kLowestRatio = -60;  // dB
constexpr float kHighestRatio = 20;
constexpr float kRatioCell = 0.1F;

Index ratio_cell(float decibels) { return std::lround((decibels - kLowestRatio) / kRatioCell); }

// The bins in which stem and mixture are in phase, counted by the ratio of their levels.
Signal count_real_ratios(const Waveform& stem, const Waveform& mixture) {
  constexpr float kInPhase = 0.9995F;  // a cosine
  const Stft stft({Window::kHann, 2048, 1024}, stem.size());
  const Level level = Level::of(mixture);
  const Spectrogram a = stft.forward(level.normalised(stem));
  const Spectrogram b = stft.forward(level.normalised(mixture));
  const Grid ratios = (a.abs2() + 1e-12F) / (b.abs2() + 1e-12F);
  const Grid cosines =
      (a.real() * b.real() + a.imag() * b.imag()) * ratios.rsqrt() / (b.abs2() + 1e-12F);
  Signal counts = Signal::Zero(ratio_cell(kHighestRatio) + 1);
  for (Index n = 0; n < ratios.size(); ++n) {
    if (!(cosines(n) > kInPhase)) continue;
    const float decibels = 10 * std::log10(ratios(n));
    if (kLowestRatio < decibels && decibels < kHighestRatio) ++counts[ratio_cell(decibels)];
  }
  return counts;
}

}  // namespace

MaskLevels find_mask_levels(const Waveform& stem, const Waveform& mixture, bool masks_add_up) {
  constexpr float kSpike = 10;  // standard deviations
  const Signal counts = count_real_ratios(stem, mixture);
  const Signal around = gaussian_smoothed(counts, 13, 0);
  const Signal scores = (gaussian_smoothed(counts, 1, 0) - around) / (around + 5).sqrt();
  const auto spike = [&](float from_db, float to_db) -> std::optional<double> {
    Index cell = 0;
    if (!(Interval{ratio_cell(from_db), ratio_cell(to_db)}.of(scores).maxCoeff(&cell) > kSpike))
      return std::nullopt;
    return std::pow(
        10.0, static_cast<double>(ratio_cell(from_db) + cell - ratio_cell(0)) * kRatioCell / 20);
  };
  const std::optional<double> low = spike(-46, -9);
  const double high = spike(-4, 5).value_or(masks_add_up ? 1 - low.value_or(0) : 1);
  // Only masks that add up have an upper level under 1.
  return {low.value_or(std::max(1 - high, 0.0)), high};
}

}  // namespace stemfill
