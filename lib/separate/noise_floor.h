#pragma once

// The spectrum of a steady noise, and its level under a recording. An example gives the shape, but
// may have been turned up or down; so the level is checked against the recording's floor, a low
// quantile over time of the power in each band (as in Stahl, Fischer and Bippus, 2000).

#include <optional>
#include <string_view>

#include "stemfill/spectral/stft.h"

namespace stemfill {

/// The value that this share of `values`, which must not be empty, lies below.
float quantile_of(Eigen::ArrayXf values, double share);

/// The value that at least this share of `ratios`, and three of them, agree on within 3 dB.
std::optional<float> common_ratio(Eigen::ArrayXf ratios, double share);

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

/// Whether a stem's name has a word such as "noise" or "hum". No signal tells noise with a stray
/// word in it from a talker with a long pause, but the name does.
bool names_noise(std::string_view name);

/// The longest run of the frames of `powers` at one level: that of its pauses, or its median.
Interval steady_frames(const Grid& powers);

/// Whether `example` is of a steady noise, to be treated as a fixed variance in `mixture`. Both are
/// powers on these `settings`, at this `rate` and on one scale; `known` is as above. One that
/// `is_named` as noise may be shorter, and need not show in the mixture's floor.
bool is_steady_noise(const Grid& example, const Grid& mixture, const StftSettings& settings,
                     int rate, Index known, bool is_named);

}  // namespace stemfill
