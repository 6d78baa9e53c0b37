#pragma once

#include "restore/complete/excerpt.h"
#include "restore/complete/mask_recovery.h"

namespace stemfill {

/// Measures how well a binary mask on a frame grid explains an excerpt.
class StftProbe {
 public:
  /// For settings with the size and hop of `grid`, and its padding or more.
  StftProbe(const StemExcerpt& excerpt, const StftSettings& grid, Index windows = kWindowsToSearch);

  /// The misfit over the whole spectrum, after `steps` of mask recovery.
  [[nodiscard]] Misfit misfit(const StftSettings& settings, int steps) const;
  /// In dB, the same in the most contested band alone. That band is moved down to a low sample
  /// rate, where any window costs as little as the smallest; masks commute with the move.
  [[nodiscard]] double band_misfit(const StftSettings& settings, int steps) const;
  /// How far the error of the rounded mask points to gains between 0 and 1: about 0 for noise on a
  /// binary mask, and 0.8 for a soft mask.
  [[nodiscard]] double softness(const StftSettings& settings) const;

 private:
  [[nodiscard]] Signal band_signal(const Eigen::ArrayXcf& band, double advance) const;

  StemExcerpt excerpt_;
  double scale_ = 1;  // the band's rate over the excerpt's
  bool starts_at_zero_ = false;
  Eigen::ArrayXcf stem_band_;
  Eigen::ArrayXcf mixture_band_;
};

}  // namespace stemfill
