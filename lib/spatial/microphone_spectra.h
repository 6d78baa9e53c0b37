#pragma once

#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// The STFT of several microphones, as vector kernels read it: in panels of neighbouring bins.
class MicrophoneSpectra {
 public:
  /// All zeros. Empty bins fill the last panel.
  MicrophoneSpectra(Index bins, Index frames, Index channels);
  /// From a spectrogram for each channel.
  explicit MicrophoneSpectra(const std::vector<Spectrogram>& channels);

  [[nodiscard]] Index bins() const { return bins_; }
  /// The bins with those that fill the last panel.
  [[nodiscard]] Index rows() const { return panels() * width(); }
  [[nodiscard]] Index frames() const { return frames_; }
  [[nodiscard]] Index channels() const { return channels_; }
  [[nodiscard]] Index width() const { return values_.rows(); }
  [[nodiscard]] Index panels() const { return ceil_div(bins_, width()); }

  /// May be called for different frames from several threads at once.
  void set_frame(Index frame, Index channel, const Complex* bins);
  /// width() x frames()
  [[nodiscard]] auto panel(Index index, Index channel) const {
    return values_.middleCols((index * channels_ + channel) * frames_, frames_);
  }
  [[nodiscard]] auto panel(Index index, Index channel) {
    return values_.middleCols((index * channels_ + channel) * frames_, frames_);
  }
  /// May be called from several threads at once.
  void get_frame(Index frame, Index channel, Complex* bins) const;
  /// rows() x frames()
  [[nodiscard]] Grid power(Index channel) const;

  /// rows() x channels(): the mean over the frames.
  [[nodiscard]] Grid mean_power() const;
  /// Multiplies by `gains`, which are rows() x channels().
  void scale(const Grid& gains);

 private:
  Index bins_;
  Index frames_;
  Index channels_;
  Spectrogram values_;
};

}  // namespace stemfill
