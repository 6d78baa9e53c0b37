#include "stemfill/factor/matrix/complete_matrix.h"

#include <cmath>

#include "core/memory.h"
#include "factor/matrix/blend.h"
#include "factor/matrix/clocks.h"
#include "factor/matrix/column_units.h"
#include "factor/matrix/fallback.h"
#include "factor/matrix/model_search.h"
#include "factor/matrix/stray_values.h"
#include "stemfill/core/parallel.h"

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

// Where `flags` is true.
std::vector<Index> positions_of(const Eigen::ArrayX<bool>& flags) {
  std::vector<Index> positions;
  for (Index i = 0; i < flags.size(); ++i) {
    if (flags[i]) positions.push_back(i);
  }
  return positions;
}

// Each of these returns an estimate of every cell, and notes its model in `result`.

ArrayXXd fit_exactly(const ArrayXXd& values, const Grid& weights, const ModelRequest& request,
                     MatrixCompletion& result, const Progress& progress) {
  const double largest = (weights > 0).select(values, 0).maxCoeff();
  if (largest > kLargestExactValue || (largest > 0 && largest < 1 / kLargestExactValue)) {
    throw Error("the largest value, {}, is beyond single precision; rescale the matrix", largest);
  }
  result.model = plain_model(request);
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

// The mean of several fits, for each fold and then for the whole matrix, whose first fit is kept.
std::vector<Grid> average_fits(const PartialMatrix& matrix, const HoldOut& hold_out,
                               const NmfOptions& model, NmfResult& kept, const Progress& progress) {
  const Index folds = std::ssize(hold_out.folds());
  const auto shown = [&](Index number) -> const PartialMatrix& {
    return number < folds ? hold_out.folds()[number].shown : matrix;
  };
  std::vector<NmfResult> fits((folds + 1) * model.restarts);
  parallel_for(std::ssize(fits), progress, [&](Index job, const Progress& step) {
    NmfOptions options = model;
    options.restarts = 1;
    options.seed += job % model.restarts;
    options.keep_history = job == folds * model.restarts;
    const PartialMatrix& part = shown(job / model.restarts);
    fits[job] = factorize(part.values, part.weights, options, {}, step);
  });
  std::vector<Grid> estimates(folds + 1, Grid::Zero(matrix.values.rows(), matrix.values.cols()));
  for (Index job = 0; job < std::ssize(fits); ++job) {
    Grid estimate = fits[job].factors.product();
    keep_plausible(shown(job / model.restarts), estimate);
    estimates[job / model.restarts] += estimate / static_cast<float>(model.restarts);
  }
  kept = std::move(fits[folds * model.restarts]);
  return estimates;
}

ExpectedError expected_error(const PartialMatrix& matrix, const ColumnUnits& units,
                             const HoldOut& hold_out, const std::vector<Grid>& estimates) {
  const Index rows = matrix.values.rows();
  const Eigen::ArrayXd seen = matrix.seen_in_columns().cast<double>();
  // The small constant lets every column count when none has holes.
  const Eigen::ArrayXd importance = (static_cast<double>(rows) - seen + 1e-6) / seen;
  ExpectedError sums{0, 0};
  double total = 0;
  for (std::size_t number = 0; const HoldOut::Fold& fold : hold_out.folds()) {
    const Grid means = fold.shown.column_means();
    for (const Index cell : fold.hidden) {
      const double weight = importance[cell / rows] * matrix.weights(cell);
      const double unit = std::sqrt(weight) * units.unit(cell / rows);
      const float value = matrix.values(cell);
      sums = {std::hypot(sums.rmse, unit * (estimates[number](cell) - value)),
              std::hypot(sums.rmse_of_column_means, unit * (means(cell) - value))};
      total += weight;
    }
    ++number;
  }
  return {sums.rmse / std::sqrt(total), sums.rmse_of_column_means / std::sqrt(total)};
}

Grid without_strays(const ArrayXXd& values, Grid weights, std::vector<std::string>& warnings) {
  const std::vector<Index> strays = find_stray_values(values, weights);
  if (strays.empty()) return weights;
  weights.reshaped()(strays).setZero();
  warnings.push_back(
      fmt::format("{} value(s) far above the rest of their row and column, such as {}, are kept "
                  "but not learnt from",
                  strays.size(), values(strays.front())));
  return weights;
}

// The blend holds every estimator's proposal at once.
void require_memory_to_tune(Index cells) {
  constexpr double kBytesPerCell = 128;
  const double needed = kBytesPerCell * static_cast<double>(cells);
  if (needed <= available_memory()) return;
  throw Error(
      "tuning needs about {:.0f} MB, but there are {:.0f}; give a method and a rank, or split the "
      "matrix by rows",
      needed / kMegabyte, available_memory() / kMegabyte);
}

ArrayXXd fit_tuned(const ArrayXXd& values, const Grid& all_weights, const ModelRequest& request,
                   MatrixCompletion& result, const Progress& progress) {
  require_memory_to_tune(values.size());
  const Grid weights = without_strays(values, all_weights, result.warnings);
  const ColumnUnits units(values, weights);
  const PartialMatrix matrix = units.measure(values, weights);
  result.model = choose_model(matrix, request, progress.part(0, 0.4));

  const HoldOut hold_out(matrix, request.seed);
  std::vector<Grid> estimates =
      average_fits(matrix, hold_out, result.model->nmf, result.fit, progress.part(0.4, 0.8));
  result.fit.factors = units.restore(result.fit.factors);
  if (!request.method && (all_weights == 0).any()) {
    result.shares = blend_with_neighbours(matrix, hold_out, estimates, progress.part(0.8, 1));
    fall_back_by_column(matrix, hold_out, estimates, *result.shares);
  }
  if (!hold_out.folds().empty()) {
    result.expected_error = expected_error(matrix, units, hold_out, estimates);
  }
  return units.restore(estimates.back());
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
  const std::vector<Index> empty = positions_of(!is_used);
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
    result.filled = fit(known, trust, options.model, result, progress);
  } else {
    warn_of_empty_lines(is_used_row, "row", "column", result.warnings);
    warn_of_empty_lines(is_used_column, "column", "row", result.warnings);
    const std::vector<Index> rows = positions_of(is_used_row);
    const std::vector<Index> columns = positions_of(is_used_column);
    result.filled = means_for_empty_lines(known, trust);
    result.filled(rows, columns) =
        fit(known(rows, columns), trust(rows, columns), options.model, result, progress);

    const Factors used = std::move(result.fit.factors);
    auto& [bases, activations] = result.fit.factors;
    bases = used.bases.colwise().mean().replicate(known.rows(), 1);
    bases(rows, Eigen::indexing::all) = used.bases;
    activations = used.activations.rowwise().mean().replicate(1, known.cols());
    activations(Eigen::indexing::all, columns) = used.activations;
  }
  result.filled = (trust > 0).select(known, result.filled);
  if (options.whole_numbers) round_whole_columns(values, is_seen, result.filled);
  if (result.clock_cells > 0 && (trust > 0).all()) result.expected_error.reset();
  return result;
}

}  // namespace stemfill
