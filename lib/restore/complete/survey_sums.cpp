#include "restore/complete/survey_sums.h"

#include <algorithm>

#include "restore/complete/refinement_grid.h"
#include "restore/complete/stem_samples.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

SurveySums::SurveySums(Index stems, int rate)
    : band(refinement_band_window(rate) / 2),
      signs(stems),
      in_mixture(stems),
      powers(Eigen::ArrayXXd::Zero(refinement_window(rate) / 2 + 1, kColumns)) {}

SurveySums::SurveySums(std::span<const Samples> stems, const Samples& mixture, int rate)
    : SurveySums(std::ssize(stems), rate) {
  const bool has_mixture = mixture.size() > 0;
  const Samples sum = sum_of(stems);
  const double unit = std::max(sum.abs().mean(), has_mixture ? mixture.abs().mean() : 0);
  if (!std::isnormal(unit)) return;
  const Index size = refinement_window(rate);
  const Stft stft({.window = Window::kHann, .size = size, .hop = size / 2}, sum.rows());
  for (Index channel = 0; channel < sum.cols(); ++channel) {
    const auto forward = [&](const Samples& samples) {
      return stft.forward(Level(unit).normalised(samples.col(channel)));
    };
    const Spectrogram summed = forward(sum);
    const Spectrogram mixed = has_mixture ? forward(mixture) : summed;
    // Several stems are judged by each other alone, whatever was done to their mixture.
    const auto whole = (stems.size() == 1 ? mixed : summed).topRows(band);
    std::vector<Grid> magnitudes(stems.size());
    parallel_for(std::ssize(stems), [&](Index n) {
      const Spectrogram stem = forward(stems[n]).topRows(band);
      signs[n].add(stem, whole - stem, unit);
      if (has_mixture) in_mixture[n].add(phase_cosine(stem, mixed.topRows(band) - stem), unit);
      magnitudes[n] = stem.abs2().sqrt();
    });
    if (has_mixture) add_residual(summed, mixed, magnitudes, unit * unit);
  }
}

void SurveySums::add(const SurveySums& other) {
  for (std::size_t n = 0; n < signs.size(); ++n) {
    signs[n].add(other.signs[n]);
    in_mixture[n].add(other.in_mixture[n]);
  }
  powers += other.powers;
}

void SurveySums::add_residual(const Spectrogram& sum, const Spectrogram& mixture,
                              const std::vector<Grid>& magnitudes, double scale) {
  const auto add_to = [&](Column column, const Grid& more) {
    powers.col(column).head(more.rows()) += scale * more.rowwise().sum().cast<double>();
  };
  const Spectrogram residual = (mixture - sum).topRows(band);
  Grid excess = residual.abs2().sqrt();
  for (const Grid& magnitude : magnitudes) excess -= magnitude;
  add_to(kSum, sum.abs2());
  add_to(kMixture, mixture.abs2());
  add_to(kResidual, residual.abs2());
  add_to(kExposed, (gaussian_smoothed(excess, 1, 0.5F) > 0).select(residual.abs2(), 0));
  add_to(kUnexplained, less_filtered_and_faded(residual, sum.topRows(band)).abs2());
  constexpr float kMatch = 0.03F;  // -15 dB
  const Grid summed = sum.topRows(band).abs2();
  add_to(kMatched, (residual.abs2() < kMatch * summed).select(summed, 0));
}

}  // namespace stemfill
