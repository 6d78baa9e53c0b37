#pragma once

#include <vector>

#include "stemfill/core/interval.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// A part of the spectrum, in bins of the STFT that cut the stems.
struct Subband {
  /// What its signal holds. The last may reach past the top.
  Interval bins;
  /// What is kept of its result. The cores of all bands make up the spectrum.
  Interval core;
  /// The same frames at the band's rate.
  StftSettings grid;
  double rate;  ///< Hz
};

/// Splits signals into bands of about an octave, each moved down to a low sample rate.
///
/// Neighbouring rows of a spectrogram are the spectrogram of such a signal, except near their ends.
/// The move is by a whole number of the cutting STFT's bins, so its masks apply there too.
class Subbands {
 public:
  Subbands(const StftSettings& grid, Index length, int rate);

  [[nodiscard]] const std::vector<Subband>& bands() const { return bands_; }

  /// For each band, the columns of `signals` at its rate.
  [[nodiscard]] std::vector<Grid> split(const Grid& signals) const;
  /// The signals that have the cores of these.
  [[nodiscard]] Grid join(const std::vector<Grid>& parts) const;

 private:
  [[nodiscard]] Interval rows_of(Interval bins) const;

  Index lines_per_bin_;
  Stft whole_;
  std::vector<Subband> bands_;
  std::vector<Stft> parts_;
};

}  // namespace stemfill
