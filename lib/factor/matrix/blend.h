#pragma once

// Stacked generalisation: estimates of a matrix, mixed in the shares that best predict held-out
// cells.

#include <cstdint>
#include <vector>

#include "factor/matrix/hold_out.h"
#include "stemfill/core/names.h"
#include "stemfill/core/progress.h"
#include "stemfill/factor/matrix/complete_matrix.h"

namespace stemfill {

/// The nonnegative shares, adding up to 1, that give the least squared error. Each column of
/// `errors` belongs to one estimate. The first wins ties.
Eigen::ArrayXd best_shares(const Eigen::ArrayXXd& errors);

/// Improves the NMF's `estimates`: one for each fold of `hold_out`, then one for its whole matrix.
/// The same steps are taken on all, so the folds' errors still foretell those of the last.
EstimatorShares blend_estimates(const HoldOut& hold_out, std::vector<Grid>& estimates,
                                const Progress& progress = {});

}  // namespace stemfill
