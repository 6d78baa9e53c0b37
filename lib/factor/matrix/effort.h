#pragma once

// How much work the tuning of a matrix's NMF gets.

#include <vector>

#include "factor/matrix/partial_matrix.h"
#include "stemfill/factor/matrix/complete_matrix.h"

namespace stemfill {

/// The defaults are the full effort.
struct Effort {
  /// Enough for a hold-out.
  Index hidden_cells = 1500;
  /// On which a candidate is judged.
  Index most_folds = 4;
  /// The search starts from a penalty weight at each of these steps of its scale.
  std::vector<int> first_weight_steps{-5, -3};
  /// Whether it moves that weight too, and tries Itakura-Saito.
  bool is_thorough = true;
  /// It ends after a move that lowers the squared error by less than this share.
  double worthwhile_gain = 0.02;
  /// Its fits stop at this multiple of the default tolerance.
  double tolerance_factor = 1;
  /// Whose mean is an estimate, unless `restarts` is given.
  int averaged_fits = kAveragedMatrixFits;
};

/// About a third of the full effort if the NMF is only the start of a linear regression that can be
/// relied on, and nobody asks for its factors.
Effort effort_for(const PartialMatrix& matrix, const MatrixOptions& options);

}  // namespace stemfill
