#include "stemfill/spectral/stft_settings.h"

#include <cmath>
#include <numbers>

namespace stemfill {
namespace {

// `position` runs from 0 to 1.
double window_at(Window window, double position) {
  const double cosine = std::cos(2 * std::numbers::pi * position);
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
  const auto period = static_cast<double>(symmetric ? size - 1 : size);
  return Signal::NullaryExpr(size, [&](Index n) {
    return static_cast<float>(window_at(window, static_cast<double>(n) / period));
  });
}

}  // namespace stemfill
