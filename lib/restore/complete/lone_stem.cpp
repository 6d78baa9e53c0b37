#include "restore/complete/lone_stem.h"

#include "spectral/consistency.h"
#include "spectral/smoothing.h"

namespace stemfill {

double lone_misfit(const Stft& stft, const Signal& stem, const Grid& mask) {
  constexpr int kSteps = 30;
  // The excerpt's ends were cut, so their frames may hold anything.
  const Index edge =
      std::min(ceil_div(stft.settings().size, stft.settings().hop), stft.frames() / 4);
  Grid kept = mask;
  kept.leftCols(edge).setOnes();
  kept.rightCols(edge).setOnes();

  // Gradient steps with momentum toward the kept bins that resynthesise to the stem.
  const auto resynthesis = [&](const Signal& signal) -> Signal {
    return stft.weigh(signal, kept) / stft.coverage();
  };
  Signal error = stem - resynthesis(stem);
  const double first = error.square().sum();
  Signal previous = error;
  for (int step = 0; step < kSteps; ++step) {
    const Signal ahead =
        error + static_cast<float>(step) / static_cast<float>(step + 3) * (error - previous);
    previous = std::exchange(error, ahead - resynthesis(ahead));
  }
  return 10 * std::log10((error.square().sum() + 1e-30) / (first + 1e-20));
}

// Resynthesis smeared the kept bins into the holes. They are first restored, and then the signal is
// found that has them and is otherwise as quiet as its surroundings suggest.
Signal complete_lone_stem(const Stft& stft, const Signal& stem, const Grid& mask) {
  constexpr int kRestoringSteps = 3;
  constexpr int kSolverSteps = 8;
  constexpr float kHoleVariance = 6;
  // The kept bins hold the other stems too, so the whole step would harm some stems.
  constexpr float kStep = 0.5F;

  const Spectrogram smeared = stft.forward(stem);
  Spectrogram kept = mask * smeared;
  for (int step = 0; step < kRestoringSteps; ++step)
    kept += mask * stft.forward(stem - stft.inverse(kept));

  const std::vector<float> near{1, 0.25F, 0.06F};
  const std::vector<float> far{1, 0.5F, 0.25F, 0.12F};
  Grid variance = smoothed(smeared.abs2().sqrt(), near, near).square() *
                  (smoothed(mask, far, far) + 1e-3F).rsqrt() *
                  (kHoleVariance + (1 - kHoleVariance) * mask);
  variance += 1e-6F * variance.mean() + 1e-20F;
  return stem + kStep * (consistent_signal(stft, kept, variance, stem, kSolverSteps) - stem);
}

}  // namespace stemfill
