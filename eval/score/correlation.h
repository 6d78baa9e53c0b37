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
};

/// Of `taps` equal blocks of rows, the `count` rows from `first` in each.
Eigen::ArrayXXd rows_of_each_block(const Eigen::ArrayXXd& lags, Index taps, Index first,
                                   Index count);

/// For the lags τ from 0 to `taps` − 1, in one pass over the signals.
Correlations correlate(const Signals& signals, Index taps, const Progress& progress);

}  // namespace stemfill
