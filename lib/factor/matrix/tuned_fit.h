#pragma once

#include "stemfill/factor/matrix/complete_matrix.h"

namespace stemfill {

/// An estimate of every cell, by the model and blend that best predict held-out cells. Those, the
/// expected error and any warning are noted in `result`. Each row and column has a positive weight.
Eigen::ArrayXXd fit_tuned(const Eigen::ArrayXXd& values, const Grid& all_weights,
                          const MatrixOptions& options, MatrixCompletion& result,
                          const Progress& progress);

}  // namespace stemfill
