#pragma once

#include <vector>

#include "spectral/blocks.h"

namespace stemfill {

/// Up to a quarter of an hour of a take, spread evenly, in frames that do not overlap. Only the
/// bins to about 8 kHz are used. A cell is 16 neighbouring bins of one frame.
class TakeExcerpts {
 public:
  /// `take` has a microphone in each channel, and must outlive this.
  TakeExcerpts(const AudioSource& take, Index window_size, const Progress& progress);

  /// At which each microphone has a mean power of about 1 in a bin.
  [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }
  /// The cells in a frame.
  [[nodiscard]] Index bands() const;

  /// The mean power in each cell, frame after frame, with a column for each microphone.
  [[nodiscard]] Grid cells(const Progress& progress) const;

  /// The phase transform. Column m * channels + k is the phase of m less that of k in each bin, as
  /// a sum of phasors over the frames.
  struct Phases {
    Spectrogram of_others;  ///< where k is the louder
    Spectrogram of_own;     ///< in m's own cells; the weights of all bins add up to 1
  };
  /// `is_own` is laid out as cells() is, and holds 0 or 1.
  [[nodiscard]] Phases phases(const Grid& is_own, const Progress& progress) const;

 private:
  [[nodiscard]] Samples read(Index run) const;
  [[nodiscard]] std::vector<Spectrogram> spectra_of(Index run) const;

  const AudioSource& take_;
  Signal window_;
  Index bins_;
  Index frames_;  // in a run
  Index available_;
  Index runs_;
  std::vector<Level> levels_;
};

}  // namespace stemfill
