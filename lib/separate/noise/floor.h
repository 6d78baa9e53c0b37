#pragma once

// The spectrum of a steady noise, and its level under a recording. An example gives the shape, but
// may have been turned up or down; so the level is checked against the recording's floor, a low
// quantile over time of the power in each band (as in Stahl, Fischer and Bippus, 2000).

#include <optional>

#include "stemfill/spectral/stft.h"

namespace stemfill {

/// Added to powers that may be 0, where the bins' mean power is about 1.
constexpr float kNoPower = 1e-20F;

/// The quantile over time that is taken as a floor.
double floor_quantile();

/// The floor of each row. Digital silence is left out: it says nothing of the noise elsewhere.
Eigen::ArrayXf floors_of(const Grid& powers, double quantile = floor_quantile());

/// The mean of `powers` over the bins' `variances`, in each of some equal bands and each frame.
Grid band_ratios(const Grid& powers, const Eigen::ArrayXf& variances);

/// How many of the frames of `powers` count: those that overlap by half are nearly independent.
float independent_frames(const Grid& powers, const StftSettings& settings);

/// |STFT|^2 of the frames that lie wholly inside `signal`. If none does, one frame on the same
/// scale, under a window that fits.
Grid whole_frame_powers(const Signal& signal, const StftSettings& settings);

class NoiseSpectrum {
 public:
  /// From an example's powers, bins x frames. Only the first `known` bins say anything, and the
  /// spectrum is flat above them.
  NoiseSpectrum(const Grid& powers, const StftSettings& settings, Index known);

  /// The variance of each bin.
  [[nodiscard]] const Eigen::ArrayXf& variances() const { return variances_; }

  /// For each of some equal bands, the floor of a recording's `powers` over the example's. The
  /// noise in that recording is at most so many times as strong as in the example.
  [[nodiscard]] Eigen::ArrayXf floor_ratios(const Grid& powers) const;
  /// The ratio that many of those bands agree on, if the floor has the example's shape.
  [[nodiscard]] std::optional<float> common_ratio_in(const Grid& powers) const;
  /// For the same bands, the noise's power in that recording over that in the example: one column,
  /// or one for each of so many equal `stretches` if the noise is there only part of the time.
  [[nodiscard]] Grid levels_in(const Grid& powers, Index stretches) const;

 private:
  Eigen::ArrayXf variances_;
  float own_floor_ = 1;
};

}  // namespace stemfill
