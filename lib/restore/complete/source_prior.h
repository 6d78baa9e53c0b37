#pragma once

#include <vector>

#include "restore/complete/power_floor.h"
#include "spatial/covariance.h"
#include "stemfill/factor/nmf.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// What is expected of stems that add up to a mixture, before the masks are looked at.
///
/// In an STFT of its own, whatever cut the stems, stem j is N(0, v_jft R_jf). The square root of
/// the power v is an NMF, and for two channels R is a spatial covariance. Signals are the columns
/// of a Grid: each channel of each stem but the last, which is what they leave of the mixture.
class SourcePrior {
 public:
  /// `mixture` has one or two channels.
  SourcePrior(Index window_size, const Grid& mixture, const PowerFloor& floor, Index stems,
              int rank, std::uint64_t seed);

  /// Moves the model toward these signals and a share of their variance under the last model.
  void learn(const Grid& signals, float share);

  /// The gradient of minus the log-density.
  [[nodiscard]] Grid gradient(const Grid& signals) const;
  /// The product with its Hessian.
  [[nodiscard]] Grid precision_times(const Grid& direction) const;
  /// Roughly a multiple of the product with the Hessian's inverse.
  [[nodiscard]] Grid precondition(const Grid& gradient) const;

  /// Signals as loud in each bin as the stems are uncertain there. The last stem has columns too,
  /// unless it is one of two and so as uncertain as the first.
  [[nodiscard]] const Grid& deviation() const { return deviation_; }

 private:
  [[nodiscard]] Grid magnitudes_of(Index stem, const Spectrogram& spectra, float share) const;
  void set_uncertainty();
  [[nodiscard]] Grid weigh(const Grid& signals, bool is_from_mixture) const;
  [[nodiscard]] Index uncertain_stems() const { return stems_ == 2 ? 1 : stems_; }

  Stft stft_;
  Index channels_;
  Index stems_;
  PowerFloor::Row floors_;
  NmfOptions nmf_;
  // These stack the bins of each channel, or of each stem, in a frame's column.
  Spectrogram mixture_;
  Grid powers_;
  Grid variances_;
  std::vector<Factors> factors_;
  std::vector<SpatialCovariance> covariances_;
  std::vector<const float*> entries_;
  Grid deviation_;
};

}  // namespace stemfill
