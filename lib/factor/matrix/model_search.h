#pragma once

// The choice of divergence, rank and penalty weight, without the truth.

#include <vector>

#include "factor/matrix/partial_matrix.h"
#include "stemfill/core/progress.h"
#include "stemfill/factor/matrix/complete_matrix.h"
#include "stemfill/factor/method.h"

namespace stemfill {

/// The request with every default filled in, and the plainest choice wherever one is open.
/// Throws a UsageError if it is out of range.
MatrixModel plain_model(const ModelRequest& request);

/// How much work the choice of a model gets.
struct Effort {
  Index hidden_cells;  ///< enough for a hold-out
  Index most_folds;
  std::vector<int> first_weight_steps;
  /// The walk ends after a step that lowers the squared error by less than this share.
  double worthwhile_gain;
  /// The trial fits stop at this multiple of the default tolerance.
  double tolerance_factor;
  /// Whether a fold's estimate is a mean of fits, as the whole matrix's is, or a single one.
  bool averages_folds;
};

/// Less where the NMF is only the start of a linear regression, and hardly shows in the fill.
Effort effort_for(const Grid& values, const ModelRequest& request);

/// The model that best predicts held-out cells of `matrix`, whose columns have similar scales.
///
/// It tries each divergence at a middling rank, then walks downhill in rank and weight: 6 to 15
/// candidates, where a full grid has hundreds. A large matrix is judged on a sample of rows and
/// columns.
MatrixModel choose_model(const PartialMatrix& matrix, const ModelRequest& request,
                         const Effort& effort, const Progress& progress = {});

}  // namespace stemfill
