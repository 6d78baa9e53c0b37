#pragma once

#include "score/excerpt.h"

namespace stemfill {

/// All that least squares needs to know about a track, however long it is.
///
/// With M reference channels sᵢ, row τ M + i of a column for the channel x holds Σ sᵢ[n] x[n + τ].
struct Correlations {
  Eigen::ArrayXXd references;  ///< one column per reference channel
  Eigen::ArrayXXd estimates;   ///< one column per estimate channel
  Eigen::ArrayXd estimate_energies;
  Index channels;  ///< of each stem

  [[nodiscard]] Index reference_count() const { return references.cols() / channels; }
  [[nodiscard]] double reference_energy(Index reference) const;
  /// The rows of one reference, as if it were the only one: in the columns of the reference `to`,
  [[nodiscard]] Eigen::ArrayXXd between(Index from, Index to) const;
  /// and in those of all estimates.
  [[nodiscard]] Eigen::ArrayXXd with_estimates(Index from) const;
};

/// For the lags τ from 0 to `taps` − 1, in one pass over the signals.
Correlations correlate(const Signals& signals, Index taps, const Progress& progress);

}  // namespace stemfill
