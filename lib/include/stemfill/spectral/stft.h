#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "stemfill/core/interval.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// The short-time Fourier transform of signals of one length. Thread-safe, and itself threaded.
///
/// Values are unscaled, as in librosa. inverse(forward(x)) is x up to the first and last sample.
class Stft {
 public:
  using Bins = Eigen::Ref<Eigen::ArrayXcf>;
  /// Reads, changes or fills the bins of one frame. Called from several threads at once.
  using FrameRule = std::function<void(Index frame, Bins bins)>;

  /// `settings` must be valid.
  Stft(const StftSettings& settings, Index length);

  [[nodiscard]] const StftSettings& settings() const { return settings_; }
  [[nodiscard]] Index length() const { return coverage_.size(); }
  [[nodiscard]] Index bins() const { return settings_.bins(); }
  [[nodiscard]] Index frames() const { return settings_.frames(length()); }
  [[nodiscard]] const Signal& window() const { return window_; }
  /// Per sample, the sum of the squared windows over it.
  [[nodiscard]] const Signal& coverage() const { return coverage_; }

  [[nodiscard]] Spectrogram forward(const Signal& signal) const;
  /// The signal whose spectrogram is closest, by least squares.
  [[nodiscard]] Signal inverse(const Spectrogram& spectrogram) const;
  /// inverse() before its division by coverage(): up to a constant, the transpose of forward().
  [[nodiscard]] Signal adjoint(const Spectrogram& spectrogram) const;

  // These never store a spectrogram, so each frame stays in the cache.

  /// Shows `rule` each frame of forward(signal).
  void analyse(const Signal& signal, const FrameRule& rule) const;
  /// adjoint() of the frames that `rule` fills in.
  [[nodiscard]] Signal synthesise(const FrameRule& rule) const;
  /// adjoint() of forward(signal) as `rule` changes it.
  [[nodiscard]] Signal modify(const Signal& signal, const FrameRule& rule) const;
  /// adjoint(gains * forward(signal)); divide by coverage() for the filtered signal.
  [[nodiscard]] Signal weigh(const Signal& signal, const Grid& gains) const;

  // The same for several signals, the columns of a Grid, whose frames a rule sees together.

  using Frames = std::span<Complex* const>;  ///< the bins() values of each signal
  using JointRule = std::function<void(Index frame, Frames frames)>;
  void analyse_all(const Grid& signals, const JointRule& rule) const;
  [[nodiscard]] Grid synthesise_all(Index count, const JointRule& rule) const;
  [[nodiscard]] Grid modify_all(const Grid& signals, const JointRule& rule) const;

  /// A transform whose seven functions above pass over every frame that holds no sample of which
  /// `is_needed` is true. Their results stay exact at those samples.
  [[nodiscard]] Stft only_over(const Eigen::ArrayX<bool>& is_needed) const;
  [[nodiscard]] bool skips(Index frame) const { return !skipped_.empty() && skipped_[frame]; }

 private:
  /// The samples of the signal under a frame's window, and the same counted from the window's
  /// start.
  [[nodiscard]] std::pair<Interval, Interval> samples_of(Index frame) const;
  /// `input` and `output` hold `count` signals end to end, and either may be null.
  void transform(const float* input, Index count, const JointRule& rule, float* output) const;
  [[nodiscard]] JointRule for_one(const FrameRule& rule) const;

  StftSettings settings_;
  Signal window_;
  Signal synthesis_window_;
  Signal coverage_;
  std::vector<bool> skipped_;
};

}  // namespace stemfill
