#pragma once

#include <vector>

#include "separate/training_set.h"

namespace stemfill {

/// The rows that NMF sees: single bins at the bottom, and above them runs of bins that are at most
/// a few cents wide. No partial holds its pitch that closely, so the fit loses nothing, and its
/// cost hardly grows with the sample rate.
class Bands {
 public:
  Bands(const StftSettings& settings, int rate);
  /// Bands grow one bin wider after each so many bins.
  Bands(const StftSettings& settings, int rate, Index bins_per_widening);

  [[nodiscard]] Index count() const { return std::ssize(edges_) - 1; }
  [[nodiscard]] Index bins() const { return edges_.back(); }
  [[nodiscard]] Index width(Index band) const { return edges_[band + 1] - edges_[band]; }
  [[nodiscard]] Eigen::ArrayXf widths() const;
  /// Whether a bin has no imaginary part.
  [[nodiscard]] bool is_real(Index bin) const { return bin == 0 || 2 * bin == window_size_; }
  /// Of a band's centre, in Hz.
  [[nodiscard]] double frequency(Index band) const;
  /// How many bands lie wholly below `frequency`.
  [[nodiscard]] Index count_below(double frequency) const;

  /// For each band, the sum over its bins of the channels' root mean square; never zero.
  [[nodiscard]] Grid magnitudes(std::span<const Spectrogram> channels) const;
  /// For each band, the sum of `values` over its bins.
  [[nodiscard]] Grid sums(const Grid& values) const;
  /// Gives each bin the value of its band.
  [[nodiscard]] Grid spread(const Grid& values) const;
  /// The same two for one frame, of bins() and count() values.
  void sum_frame(const float* bins, float* bands) const;
  void spread_frame(const float* bands, float* bins) const;
  /// The spectra in `columns` as they would be if played `semitones` higher.
  [[nodiscard]] Grid transposed(const Grid& columns, double semitones) const;

 private:
  std::vector<Index> edges_;  ///< each band's first bin, then the number of bins
  std::vector<Index> band_of_bin_;
  Index window_size_;
  double bin_spacing_;
};

}  // namespace stemfill
