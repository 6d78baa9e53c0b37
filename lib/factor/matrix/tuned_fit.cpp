#include "factor/matrix/tuned_fit.h"

#include <cmath>

#include "core/memory.h"
#include "factor/matrix/blend.h"
#include "factor/matrix/column_units.h"
#include "factor/matrix/fallback.h"
#include "factor/matrix/model_search.h"
#include "factor/matrix/stray_values.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// The mean of the model's restarts for each fold, then for the whole matrix, whose first fit is
// kept.
std::vector<Grid> average_fits(const PartialMatrix& matrix, const HoldOut& hold_out,
                               const NmfOptions& model, NmfResult& kept, const Progress& progress) {
  const Index folds = std::ssize(hold_out.folds());
  const Index of_folds = folds * model.restarts;
  std::vector<NmfResult> fits(of_folds + model.restarts);
  parallel_for(std::ssize(fits), progress, [&](Index job, const Progress& step) {
    NmfOptions options = model;
    options.restarts = 1;
    options.seed += job % model.restarts;
    options.keep_history = job == of_folds;
    fits[job] = job < of_folds ? factorize_fold(hold_out.shown(job / model.restarts), options, step)
                               : factorize(matrix.values, matrix.weights, options, {}, step);
  });
  std::vector<Grid> estimates(folds + 1, Grid::Zero(matrix.values.rows(), matrix.values.cols()));
  for (Index job = 0; job < std::ssize(fits); ++job) {
    const Index number = job / model.restarts;
    Grid estimate = fits[job].factors.product();
    keep_plausible(hold_out.shown(number), estimate);
    estimates[number] += estimate / static_cast<float>(model.restarts);
  }
  kept = std::move(fits[of_folds]);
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
    const Eigen::ArrayXf means = fold.shown.column_means();
    for (const Index cell : fold.hidden) {
      const double weight = importance[cell / rows] * matrix.weights(cell);
      const double unit = std::sqrt(weight) * units.unit(cell / rows);
      const float value = matrix.values(cell);
      sums = {std::hypot(sums.rmse, unit * (estimates[number](cell) - value)),
              std::hypot(sums.rmse_of_column_means, unit * (means[cell / rows] - value))};
      total += weight;
    }
    ++number;
  }
  return {sums.rmse / std::sqrt(total), sums.rmse_of_column_means / std::sqrt(total)};
}

Grid without_strays(const Eigen::ArrayXXd& values, Grid weights,
                    std::vector<std::string>& warnings) {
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

}  // namespace

Eigen::ArrayXXd fit_tuned(const Eigen::ArrayXXd& values, const Grid& all_weights,
                          const MatrixOptions& options, MatrixCompletion& result,
                          const Progress& progress) {
  require_memory_to_tune(values.size());
  const ModelRequest& request = options.model;
  const Grid weights = without_strays(values, all_weights, result.warnings);
  const ColumnUnits units(values, weights);
  const PartialMatrix matrix = units.measure(values, weights);
  const Effort effort = effort_for(matrix, options);
  result.model = choose_model(matrix, request, effort, progress.part(0, 0.4));

  const HoldOut hold_out(matrix, request.seed, effort.hidden_cells);
  std::vector<Grid> estimates =
      average_fits(matrix, hold_out, result.model->nmf, result.fit, progress.part(0.4, 0.8));
  result.fit.factors = units.restore(result.fit.factors);
  if (!request.method && (all_weights == 0).any()) {
    result.shares = blend_estimates(hold_out, estimates, progress.part(0.8, 1));
    fall_back_by_column(matrix, hold_out, estimates, *result.shares);
  }
  if (!hold_out.folds().empty()) {
    result.expected_error = expected_error(matrix, units, hold_out, estimates);
  }
  return units.restore(estimates.back());
}

}  // namespace stemfill
