#pragma once

// Stacked generalisation: estimates of a matrix, mixed in the shares that best predict held-out
// cells.

#include <cstdint>
#include <vector>

#include "stemfill/core/names.h"
#include "stemfill/core/progress.h"
#include "stemfill/factor/matrix/hold_out.h"

namespace stemfill {

enum class Estimator {
  kNmf,
  kColumnMeans,
  kSimilarRows,
  kSimilarColumns,
  kAdjacentRows,
  kAdjacentColumns,
};
inline constexpr Names<Estimator, 6> kEstimatorNames{
    {{"NMF", Estimator::kNmf},
     {"column means", Estimator::kColumnMeans},
     {"similar rows", Estimator::kSimilarRows},
     {"similar columns", Estimator::kSimilarColumns},
     {"adjacent rows", Estimator::kAdjacentRows},
     {"adjacent columns", Estimator::kAdjacentColumns}}};

/// How much of a result comes from each Estimator, in that order. Each builds on those before it.
using EstimatorShares = Eigen::Array<double, kEstimatorNames.size(), 1>;

/// The nonnegative shares, adding up to 1, that give the least squared error. Each column of
/// `errors` belongs to one estimate. The first wins ties.
Eigen::ArrayXd best_shares(const Eigen::ArrayXXd& errors);

/// Limits an estimate to between zero and twice the largest observed value of each column.
void keep_plausible(const PartialMatrix& matrix, Grid& estimate);

/// Improves the NMF's `estimates`: one for each fold of `hold_out`, then one for `matrix` itself.
/// The same steps are taken on all, so the folds' errors still foretell those of the last.
EstimatorShares blend_with_neighbours(const PartialMatrix& matrix, const HoldOut& hold_out,
                                      std::vector<Grid>& estimates, const Progress& progress = {});

}  // namespace stemfill
