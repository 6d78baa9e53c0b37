#pragma once

#include "restore/complete/excerpt.h"

namespace stemfill {

/// Measures how well a binary mask on a frame grid explains an excerpt.
class StftProbe {
 public:
  /// For windows of `size` samples and hops that are multiples of `hop`.
  StftProbe(const StemExcerpt& excerpt, Index size, Index hop);

  /// The misfit in dB over the whole spectrum, after `steps` of mask recovery.
  [[nodiscard]] double misfit(const StftSettings& settings, int steps) const;
  /// The same in the most contested band alone. That band is moved down to a low
  /// sample rate, where any window costs as little as the smallest; masks commute with the move.
  [[nodiscard]] double band_misfit(const StftSettings& settings, int steps) const;

 private:
  [[nodiscard]] Signal band_signal(const Eigen::ArrayXcf& band, Index advance) const;

  StemExcerpt excerpt_;
  Index decimation_ = 1;
  Eigen::ArrayXcf stem_band_;
  Eigen::ArrayXcf mixture_band_;
};

}  // namespace stemfill
