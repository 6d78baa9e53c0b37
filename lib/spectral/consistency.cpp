#include "stemfill/spectral/consistency.h"

#include <algorithm>

namespace stemfill {
namespace {

// Single precision within short runs, double between them: fast, and exact enough at any length.
double inner_product(const Signal& a, const Signal& b) {
  constexpr Index kRun = 2048;
  double sum = 0;
  for (Index start = 0; start < a.size(); start += kRun) {
    const Index count = std::min(kRun, a.size() - start);
    sum += (a.segment(start, count) * b.segment(start, count)).sum();
  }
  return sum;
}

}  // namespace

void conjugate_gradients(const LinearMap& apply, const LinearMap& precondition, Signal residual,
                         int steps, Signal& solution) {
  Signal direction = Signal::Zero(solution.size());
  double previous = 1;
  for (int step = 0; step < steps; ++step) {
    const Signal scaled = precondition(residual);
    const double energy = inner_product(residual, scaled);
    direction = scaled + static_cast<float>(energy / previous) * direction;
    const Signal image = apply(direction);
    const double curvature = inner_product(direction, image);
    if (!(energy > 0 && curvature > 0)) return;  // solved exactly
    const auto distance = static_cast<float>(energy / curvature);
    solution += distance * direction;
    residual -= distance * image;
    previous = energy;
  }
}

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
