#include "stemfill/spectral/stft_settings.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "spectral/phasors.h"

namespace stemfill {
namespace {

// `position` runs from 0 to 1, and `cosine` is that of 2 pi times it.
double window_at(Window window, double position, double cosine) {
  switch (window) {
    case Window::kBlackman:
      // 0.42 - 0.5 cos x + 0.08 cos 2x
      return 0.34 - 0.5 * cosine + 0.16 * cosine * cosine;
    case Window::kHann:
      return 0.5 - 0.5 * cosine;
    case Window::kHamming:
      return 0.54 - 0.46 * cosine;
    case Window::kSqrtHann:
      return std::sqrt(0.5 - 0.5 * cosine);
    case Window::kGaussian:
      return std::exp(-18 * (position - 0.5) * (position - 0.5));
    case Window::kRectangular:
      break;
  }
  return 1;
}

}  // namespace

Signal make_window(Window window, Index size, bool symmetric) {
  const Index period = std::max<Index>(symmetric ? size - 1 : size, 1);
  const double step = 1 / static_cast<double>(period);
  const Phasors turns = rotation(2 * std::numbers::pi * step, period / 2 + 1);
  Signal values(period + 1);
  for (Index n = 0; n < turns.size(); ++n) {
    values[n] = values[period - n] =
        static_cast<float>(window_at(window, step * static_cast<double>(n), turns[n].real()));
  }
  return values.head(size);
}

}  // namespace stemfill
