#include "stemfill/factor/matrix/complete_matrix.h"

#include <cmath>

#include "core/indices.h"
#include "factor/matrix/clocks.h"
#include "factor/matrix/dates.h"
#include "factor/matrix/model_search.h"
#include "factor/matrix/tuned_fit.h"
#include "stemfill/core/error.h"

namespace stemfill {
namespace {

using Eigen::ArrayXXd;

// The kernel works in single precision, and only tuned fits rescale the values first.
constexpr double kLargestExactValue = 1e30;

void require_nonnegative(double entry, std::string_view what, Index cell, Index rows) {
  if (entry >= 0 && std::isfinite(entry)) return;
  throw Error("the {} in row {}, column {} is {}, but must be a finite number from 0 upward", what,
              cell % rows + 1, cell / rows + 1, entry);
}

// Zero for a missing cell, and 1 on average for the others.
Grid cell_weights(const ArrayXXd& values, const ArrayXXd& given, bool zeros_are_missing) {
  const bool is_weighted = given.size() > 0;
  if (is_weighted && (given.rows() != values.rows() || given.cols() != values.cols())) {
    throw Error("the weights are {} x {}, but the matrix is {} x {}; give one weight for each cell",
                given.rows(), given.cols(), values.rows(), values.cols());
  }
  Grid weights = Grid::Zero(values.rows(), values.cols());
  for (Index cell = 0; cell < values.size(); ++cell) {
    if (std::isnan(values(cell)) || (zeros_are_missing && values(cell) == 0)) continue;
    if (is_weighted) require_nonnegative(given(cell), "weight", cell, values.rows());
    if (is_weighted && given(cell) == 0) continue;
    require_nonnegative(values(cell), "value", cell, values.rows());
    weights(cell) = 1;
  }
  const Index observed = (weights > 0).count();
  if (observed == 0) throw Error("the matrix has no observed value to learn from");
  if (!is_weighted) return weights;
  // A tiny weight must not round to zero, or its value would be replaced.
  constexpr float kLeastWeight = 1e-12F;
  const double mean = (weights > 0).select(given / static_cast<double>(observed), 0).sum();
  return (weights > 0).select((given / mean).cast<float>().max(kLeastWeight), 0);
}

// Returns an estimate of every cell, and notes its model in `result`, as fit_tuned() does.
ArrayXXd fit_exactly(const ArrayXXd& values, const Grid& weights, const MatrixOptions& options,
                     MatrixCompletion& result, const Progress& progress) {
  const double largest = (weights > 0).select(values, 0).maxCoeff();
  if (largest > kLargestExactValue || (largest > 0 && largest < 1 / kLargestExactValue)) {
    throw Error("the largest value, {}, is beyond single precision; rescale the matrix", largest);
  }
  result.model = plain_model(options.model);
  result.fit = factorize(values.cast<float>(), (weights == 1).all() ? Grid() : weights,
                         result.model->nmf, {}, progress);
  const Grid estimate = result.fit.factors.product();
  if (const float peak = (weights > 0).select(0, estimate).maxCoeff(); peak > 2 * largest) {
    result.warnings.push_back(fmt::format(
        "filled values reach {:.3g}, where observed ones end at {:.3g}; lower the rank, "
        "add a penalty, or leave the choice open",
        peak, largest));
  }
  return estimate.cast<double>();
}

// No model knows anything of a row or column without values, so those get means.
ArrayXXd means_for_empty_lines(const ArrayXXd& values, const Grid& weights) {
  const ArrayXXd trust = weights.cast<double>();
  const ArrayXXd weighted = (weights > 0).select(values * trust, 0);
  const Eigen::ArrayXd row_means = weighted.rowwise().sum() / trust.rowwise().sum();
  ArrayXXd means(values.rows(), values.cols());
  const double overall = weighted.sum() / trust.sum();
  for (Index column = 0; column < values.cols(); ++column) {
    if (const double total = trust.col(column).sum(); total > 0) {
      means.col(column) = weighted.col(column).sum() / total;
    } else {
      means.col(column) = row_means.isNaN().select(overall, row_means);
    }
  }
  return means;
}

void warn_of_empty_lines(const Eigen::ArrayX<bool>& is_used, std::string_view line,
                         std::string_view other, std::vector<std::string>& warnings) {
  const std::vector<Index> empty = indices_where(!is_used);
  if (empty.empty()) return;
  const std::string more = empty.size() > 1 ? fmt::format(" (and {} more)", empty.size() - 1) : "";
  warnings.push_back(fmt::format("{} {} of the matrix{} has no values, so it gets each {}'s mean",
                                 line, empty.front() + 1, more, other));
}

void round_whole_columns(const ArrayXXd& values, const Eigen::ArrayXX<bool>& seen,
                         ArrayXXd& filled) {
  for (Index column = 0; column < values.cols(); ++column) {
    const auto is_seen = seen.col(column);
    if (is_seen.any() && (!is_seen || values.col(column) == values.col(column).round()).all()) {
      filled.col(column) = filled.col(column).round();
    }
  }
}

void round_to_dates(const Grid& weights, ArrayXXd& filled) {
  for (Index column = 0; column < filled.cols(); ++column) {
    auto own = filled.col(column);
    if (holds_dates(own, weights.col(column))) own = own.unaryExpr(&days_of).unaryExpr(&date_of);
  }
}

}  // namespace

MatrixCompletion complete_matrix(const ArrayXXd& values, const ArrayXXd& weights,
                                 const MatrixOptions& options, const Progress& progress) {
  plain_model(options.model);  // refuses wrong options, whatever the data
  Grid trust = cell_weights(values, weights, options.zeros_are_missing);
  MatrixCompletion result;
  result.missing_cells = (trust == 0).count();
  ArrayXXd known = values;
  if (result.missing_cells == 0 && !options.needs_factors) {
    result.filled = std::move(known);
    result.warnings.emplace_back("nothing is missing from the matrix, so it is unchanged");
    return result;
  }
  const Eigen::ArrayXX<bool> is_seen = trust > 0;
  if (!options.model.method) result.clock_cells = continue_clocks(known, trust);
  const auto fit = options.model.is_exact() ? fit_exactly : fit_tuned;
  const Eigen::ArrayX<bool> is_used_row = (trust > 0).rowwise().any();
  const Eigen::ArrayX<bool> is_used_column = (trust > 0).colwise().any();
  if (is_used_row.all() && is_used_column.all()) {
    result.filled = fit(known, trust, options, result, progress);
  } else {
    warn_of_empty_lines(is_used_row, "row", "column", result.warnings);
    warn_of_empty_lines(is_used_column, "column", "row", result.warnings);
    const std::vector<Index> rows = indices_where(is_used_row);
    const std::vector<Index> columns = indices_where(is_used_column);
    result.filled = means_for_empty_lines(known, trust);
    result.filled(rows, columns) =
        fit(known(rows, columns), trust(rows, columns), options, result, progress);

    const Factors used = std::move(result.fit.factors);
    auto& [bases, activations] = result.fit.factors;
    bases = used.bases.colwise().mean().replicate(known.rows(), 1);
    bases(rows, Eigen::indexing::all) = used.bases;
    activations = used.activations.rowwise().mean().replicate(1, known.cols());
    activations(Eigen::indexing::all, columns) = used.activations;
  }
  result.filled = (trust > 0).select(known, result.filled);
  if (!options.model.method) round_to_dates(trust, result.filled);
  if (options.whole_numbers) round_whole_columns(values, is_seen, result.filled);
  if (result.clock_cells > 0 && (trust > 0).all()) result.expected_error.reset();
  return result;
}

}  // namespace stemfill
