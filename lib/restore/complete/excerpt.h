#pragma once

#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// This many windows are enough to tell which STFT cut a stem.
constexpr Index kWindowsToSearch = 12;

/// A stretch of one stem and of its mixture, near full scale.
struct StemExcerpt {
  Signal stem;
  Signal mixture;
  Index start = 0;  ///< in the recording

  /// The `length` samples, or all if there are fewer, in which the weaker of the stem and the rest
  /// is loudest.
  [[nodiscard]] StemExcerpt most_contested(Index length) const;

  /// The recording's frame grid as it falls on this excerpt.
  [[nodiscard]] StftSettings local(const StftSettings& grid) const { return grid.shifted(-start); }

  /// The grid moved so that frames begin where the stem jumps most, as it does at the edges of
  /// masked rectangular frames.
  [[nodiscard]] StftSettings aligned_to_clicks(const StftSettings& grid) const;
};

}  // namespace stemfill
