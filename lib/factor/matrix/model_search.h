#pragma once

// The choice of divergence, rank and penalty weight, without the truth.

#include "factor/matrix/effort.h"
#include "factor/matrix/partial_matrix.h"
#include "stemfill/core/progress.h"
#include "stemfill/factor/matrix/complete_matrix.h"
#include "stemfill/factor/method.h"

namespace stemfill {

/// The request with every default filled in, and the plainest choice wherever one is open.
/// Throws a UsageError if it is out of range.
MatrixModel plain_model(const ModelRequest& request);

/// The model that best predicts held-out cells of `matrix`, whose columns have similar scales.
///
/// It tries each divergence at a middling rank, then walks downhill in rank and weight: 4 to 15
/// candidates, where a full grid has hundreds. A large matrix is judged on a sample of rows and
/// columns.
MatrixModel choose_model(const PartialMatrix& matrix, const ModelRequest& request,
                         const Effort& effort, const Progress& progress = {});

}  // namespace stemfill
