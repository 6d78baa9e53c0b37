#include "stemfill/restore/complete/lone_stem.h"

#include "stemfill/spectral/consistency.h"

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

Signal complete_lone_stem(const Stft&, const Signal& stem, const Grid&) { return stem; }

}  // namespace stemfill
