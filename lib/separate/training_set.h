#pragma once

#include <vector>

#include "spectral/blocks.h"
#include "stemfill/core/progress.h"
#include "stemfill/io/audio.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// The spectrograms of a recording's channels.
using Spectrograms = std::vector<Spectrogram>;

/// What is taken off a recording's samples before they are analysed.
struct Normalisation {
  /// Each channel's DC offset, where it is large enough to be mistaken for a source.
  Eigen::Array<double, 1, Eigen::Dynamic> offset;
  /// The level of what is left, at which the bins' mean power is about 1.
  Level level;

  [[nodiscard]] Signal applied(const Samples& audio, Index channel) const;
};

/// A stretch of a recording, read and transformed.
class AnalysedBlock {
 public:
  AnalysedBlock(const AudioSource& source, const StftSettings& settings, Interval samples,
                const Normalisation& normalisation);

  [[nodiscard]] const Stft& stft() const { return stft_; }
  [[nodiscard]] const Samples& audio() const { return audio_; }
  [[nodiscard]] const Spectrograms& spectra() const { return spectra_; }

 private:
  Stft stft_;
  Samples audio_;
  Spectrograms spectra_;
};

/// The frames that a model is learnt from: all of a short recording, and runs spread evenly over
/// the audible parts of a long one. One model then serves throughout, in bounded memory.
struct TrainingSet {
  Spectrograms spectra;
  Normalisation normalisation;
  /// How many frames cover each sample.
  double redundancy = 1;
  bool is_silent = false;

  /// How many frames it holds at most.
  static Index capacity(const StftSettings& settings, Index channels);
};

/// With `least_frames` it may hold that many, whatever capacity() says.
TrainingSet training_set_of(const AudioSource& source, StftSettings settings,
                            const Progress& progress = {}, Index least_frames = 0);

}  // namespace stemfill
