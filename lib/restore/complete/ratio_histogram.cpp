#include "restore/complete/ratio_histogram.h"

#include <cmath>

#include "spectral/blocks.h"
#include "spectral/smoothing.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

// Bins counted by the level of one spectrogram over another.
class RatioHistogram {
 public:
  // `weight` gets the cosine of a bin's difference in phase.
  template <class Weight>
  RatioHistogram(const Waveform& above, const Waveform& below, float cell_db, const Weight& weight)
      : cell_db_(cell_db), counts_(Signal::Zero(cell_of(kRange) + 1)) {
    const Stft stft({Window::kHann, 2048, 1024}, above.size());
    const Level level = Level::of(below);
    const Spectrogram a = stft.forward(level.normalised(above));
    const Spectrogram b = stft.forward(level.normalised(below));
    const Grid ratio = (a.abs2() + 1e-12F) / (b.abs2() + 1e-12F);
    const Grid cosine =
        (a.real() * b.real() + a.imag() * b.imag()) * ratio.rsqrt() / (b.abs2() + 1e-12F);
    for (Index n = 0; n < ratio.size(); ++n) {
      const float counted = weight(cosine(n));
      if (counted == 0) continue;
      const float decibels = 10 * std::log10(ratio(n));
      if (std::abs(decibels) < kRange) counts_[cell_of(decibels)] += counted;
    }
  }

  // The sum over so many dB on each side, with falling weights.
  [[nodiscard]] Signal mean_within(float decibels) const {
    const Signal taps = Signal::LinSpaced(std::lround(decibels / cell_db_) + 1, 1, 0.1F);
    return smoothed(counts_, {taps.begin(), taps.end()}, {1});
  }

  // The ratio at which `scores` is greatest between two levels, if it passes `least` there.
  [[nodiscard]] std::optional<double> peak(const Signal& scores, float from_db, float to_db,
                                           float least) const {
    Index cell = 0;
    const Index first = cell_of(from_db);
    if (!(scores.segment(first, cell_of(to_db) - first).maxCoeff(&cell) > least))
      return std::nullopt;
    return std::pow(10.0, (static_cast<float>(first + cell) * cell_db_ - kRange) / 20);
  }

  static constexpr float kRange = 60;

 private:
  [[nodiscard]] Index cell_of(float decibels) const {
    return std::lround((decibels + kRange) / cell_db_);
  }

  float cell_db_;
  Signal counts_;
};

}  // namespace

MaskLevels find_mask_levels(const Waveform& stem, const Waveform& mixture) {
  constexpr float kInPhase = 0.9995F;
  constexpr float kSpike = 10;  // standard deviations
  const RatioHistogram ratios(stem, mixture, 0.1F,
                              [](float cosine) { return cosine > kInPhase ? 1.0F : 0.0F; });
  const Signal around = ratios.mean_within(3);
  const Signal scores = (ratios.mean_within(0.2F) - around) / (around + 5).sqrt();
  double high = ratios.peak(scores, -5, 5, kSpike).value_or(1);
  if (std::abs(high - 1) < 0.005) high = 1;
  // The lower spike is the fainter, and as a rule mirrors the upper.
  return {ratios.peak(scores, -46, -9, kSpike).value_or(high < 1 && high > 0.75 ? 1 - high : 0),
          high};
}

std::optional<double> ratio_of_overlap(const Waveform& stem, const Waveform& other) {
  constexpr float kClearly = 20;  // bins in each dB
  constexpr double kNear = 1.4;
  const RatioHistogram ratios(stem, other, 1, [](float cosine) { return cosine; });
  const auto ratio = ratios.peak(ratios.mean_within(10), -RatioHistogram::kRange,
                                 RatioHistogram::kRange, kClearly);
  return ratio && std::max(*ratio, 1 / *ratio) > kNear ? ratio : std::nullopt;
}

}  // namespace stemfill
