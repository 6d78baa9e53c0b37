#pragma once

#include "stemfill/core/array.h"
#include "stemfill/core/names.h"

namespace stemfill {

enum class Window { kBlackman, kHann, kHamming, kSqrtHann, kGaussian, kRectangular };
inline constexpr Names<Window, 6> kWindowNames{{{"blackman", Window::kBlackman},
                                                {"hann", Window::kHann},
                                                {"hamming", Window::kHamming},
                                                {"sqrt-hann", Window::kSqrtHann},
                                                {"gaussian", Window::kGaussian},
                                                {"rectangular", Window::kRectangular}}};

/// Periodic as in SciPy, librosa and PyTorch, or `symmetric` as in MATLAB. The Gaussian's standard
/// deviation is a sixth of the size.
Signal make_window(Window window, Index size, bool symmetric = false);

}  // namespace stemfill
