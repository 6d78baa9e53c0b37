#include "spectral/consistency.h"

#include "core/conjugate_gradients.h"

namespace stemfill {

// With A the STFT and V the variances, the normal equations are A' V^-1 A s = A' V^-1 mean. The
// preconditioner is A+ V A+', where A+ is the inverse STFT.
Signal consistent_signal(const Stft& stft, const Spectrogram& mean, const Grid& variance,
                         Signal start, int steps) {
  const Grid precision = variance.inverse();
  const Signal share = stft.coverage().inverse();
  Signal residual = stft.modify(start, [&](Index frame, Stft::Bins bins) {
    bins = (mean.col(frame) - bins) * precision.col(frame);
  });
  conjugate_gradients(
      [&](const Signal& signal) { return stft.weigh(signal, precision); },
      [&](const Signal& signal) -> Signal { return stft.weigh(signal * share, variance) * share; },
      std::move(residual), steps, start);
  return start;
}

}  // namespace stemfill
