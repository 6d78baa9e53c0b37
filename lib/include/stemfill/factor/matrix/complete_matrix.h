#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "stemfill/core/names.h"
#include "stemfill/core/progress.h"
#include "stemfill/factor/method.h"

namespace stemfill {

constexpr int kExactMatrixIterations = 500;
constexpr double kExactMatrixTolerance = 1e-5;
constexpr int kTunedMatrixIterations = 120;
constexpr double kTunedMatrixTolerance = 0.04;
constexpr int kAveragedMatrixFits = 4;

/// What is asked of a matrix's NMF. A method, rank or penalty that is unset is chosen.
struct ModelRequest {
  std::optional<Method> method;
  std::optional<int> rank;
  /// The weight of the ridge, or of the penalty that the method names. None if the fit is exact.
  std::optional<double> penalty;
  std::optional<int> iterations;
  std::optional<double> tolerance;
  /// If exact, starts of which the best is kept, by default 1; otherwise fits to average.
  std::optional<int> restarts;
  std::optional<double> degrees_of_freedom;  ///< of Student's t
  std::uint64_t seed = 0;

  /// With both a method and a rank, nothing is tuned.
  [[nodiscard]] bool is_exact() const { return method && rank; }
};

struct MatrixModel {
  Method method = Method::kEuclidean;
  NmfOptions nmf;
};

enum class Estimator {
  kNmf,
  kColumnMeans,
  kSimilarRows,
  kSimilarColumns,
  kAdjacentRows,
  kAdjacentColumns,
  kRegression,
};
inline constexpr Names<Estimator, 7> kEstimatorNames{
    {{"NMF", Estimator::kNmf},
     {"column means", Estimator::kColumnMeans},
     {"similar rows", Estimator::kSimilarRows},
     {"similar columns", Estimator::kSimilarColumns},
     {"adjacent rows", Estimator::kAdjacentRows},
     {"adjacent columns", Estimator::kAdjacentColumns},
     {"regression", Estimator::kRegression}}};

/// How much of a result comes from each Estimator, in that order.
using EstimatorShares = Eigen::Array<double, kEstimatorNames.size(), 1>;

struct MatrixOptions {
  ModelRequest model;
  bool zeros_are_missing = false;
  /// Tunes the NMF fully, and fits it even when no cell is missing.
  bool needs_factors = false;
  /// Rounds the fill of each column whose observed values are all whole.
  bool whole_numbers = false;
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
  /// Of those, the ones in columns that move in equal steps, which need no model.
  Index clock_cells = 0;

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
/// averaged and, unless a method is named, blended with a linear regression and neighbour models
/// and then, column by column, with the mean as far as held-out cells favour that. Such a fill lies
/// between zero and twice the largest value in its column. A row without any value gets the
/// columns' means, and a column without any gets the rows' means.
///
/// `weights` is empty, or says how far each value is trusted. Only their ratios matter, and a
/// weight of 0 makes its cell missing. Throws, naming the cell, on a negative or infinite entry.
MatrixCompletion complete_matrix(const Eigen::ArrayXXd& values, const Eigen::ArrayXXd& weights = {},
                                 const MatrixOptions& options = {}, const Progress& progress = {});

}  // namespace stemfill
