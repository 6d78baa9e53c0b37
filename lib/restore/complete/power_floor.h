#pragma once

#include "stemfill/spectral/stft.h"

namespace stemfill {

/// The least power that the posterior allows a stem, or the doubt about a bit. It follows the
/// mixture's level, so that a quiet passage is modelled as finely as a loud one.
class PowerFloor {
 public:
  using Row = Eigen::Array<float, 1, Eigen::Dynamic>;

  /// `mixture` has a column for each channel, and a mean power of 1.
  PowerFloor(const Grid& mixture, double rate);

  /// The floor of a bin in each frame.
  [[nodiscard]] Row in_frames(const Stft& stft) const;

 private:
  Index step_;
  Row floors_;  // for each run of so many samples
};

}  // namespace stemfill
