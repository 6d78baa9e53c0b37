#pragma once

#include <span>
#include <vector>

#include "spatial/covariance.h"

namespace stemfill {

/// The multichannel Wiener filter, one frame at a time. In each bin the mixture x is the sum of
/// independent sources c_j ~ N(0, S_j), with S_j = v_j R_j (Duong, Vincent and Gribonval, 2010).
/// With M = sum_j S_j, the posterior of c_j has
///
///   mean        S_j M^-1 x
///   covariance  S_j - S_j M^-1 S_j = S_j M^-1 (M - S_j)
///
/// For one channel R_j = 1. Fill in mixture() and power(), call apply(), and read mean() and
/// variance(). It holds one frame, so each thread needs its own.
class WienerFilter {
 public:
  struct Shape {
    Index bins;
    Index channels;  ///< 1 or 2
    Index sources;
    /// Posteriors are computed for the first so many sources.
    Index wanted = sources;
    bool with_variances = false;
  };

  /// For two channels, `covariances` has an invertible R_j for each source and must outlive this.
  explicit WienerFilter(const Shape& shape, std::span<const SpatialCovariance> covariances = {});

  /// x, for each bin.
  [[nodiscard]] auto mixture(Index channel) { return mixture_.col(channel); }
  /// v_j, for each bin. The means depend only on their ratios; where all are 0, they count as
  /// equal.
  [[nodiscard]] auto power(Index source) { return powers_.col(source); }

  void apply();

  [[nodiscard]] auto mean(Index source, Index channel) const {
    return means_.col(source * shape_.channels + channel);
  }
  /// The diagonal of the posterior covariance. Needs `with_variances`.
  [[nodiscard]] auto variance(Index source, Index channel) const {
    return variances_.col(source * shape_.channels + channel);
  }

 private:
  Shape shape_;
  std::vector<const float*> covariances_;
  Spectrogram mixture_;
  Grid powers_;
  Spectrogram means_;
  Grid variances_;
};

}  // namespace stemfill
