#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stemfill/factor/matrix/blend.h"
#include "stemfill/factor/matrix/model_search.h"

namespace stemfill {

struct MatrixOptions {
  ModelRequest model;
  bool zeros_are_missing = false;
  /// Fits a model even when no cell is missing.
  bool needs_factors = false;
};

/// Root-mean-square errors on held-out cells, in the table's units. Each column counts as much as
/// it has holes.
struct ExpectedError {
  double rmse;
  double rmse_of_column_means;
};

struct MatrixCompletion {
  /// Observed cells are exactly as they were given.
  Eigen::ArrayXXd filled;
  Index missing_cells = 0;

  /// Unset if there was nothing to do.
  std::optional<MatrixModel> model;
  /// One fit of that model, in the table's units. A tuned fit's costs are in the columns' units.
  NmfResult fit;
  /// Unset if the fit is exact, or the matrix too small to spare a cell.
  std::optional<ExpectedError> expected_error;
  /// Set unless a method was named.
  std::optional<EstimatorShares> shares;
  std::vector<std::string> warnings;
};

/// Fills the NaN cells of a nonnegative matrix.
///
/// With a method and a rank, the fill is exactly that NMF of the values as they are. Otherwise the
/// columns are brought to one scale, what is open is chosen on held-out cells, several fits are
/// averaged and, unless a method is named, blended with neighbour models. Such a fill lies between
/// zero and twice the largest value in its column. A row without any value gets the columns' means,
/// and a column without any gets the rows' means.
///
/// `weights` is empty, or says how far each value is trusted. Only their ratios matter, and a
/// weight of 0 makes its cell missing. Throws, naming the cell, on a negative or infinite entry.
MatrixCompletion complete_matrix(const Eigen::ArrayXXd& values, const Eigen::ArrayXXd& weights = {},
                                 const MatrixOptions& options = {}, const Progress& progress = {});

}  // namespace stemfill
