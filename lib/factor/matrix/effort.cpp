#include "factor/matrix/effort.h"

#include "factor/matrix/regression.h"

namespace stemfill {
namespace {

// Whether most columns have a kurtosis κ = E (x − m)⁴ / σ⁴ above the exponential distribution's.
// A mean of n squared errors is known to √((κ − 1) / n) of itself, so such columns need many cells.
bool has_heavy_tails(const PartialMatrix& matrix) {
  constexpr float kExponentialKurtosis = 9;
  const Grid fourth_powers = (matrix.values - matrix.mean_estimate()).square().square();
  const Eigen::ArrayXf moments = PartialMatrix{fourth_powers, matrix.weights}.column_means();
  const Index heavy = (moments > kExponentialKurtosis * matrix.column_variances().square()).count();
  return 2 * heavy > moments.size();
}

}  // namespace

Effort effort_for(const PartialMatrix& matrix, const MatrixOptions& options) {
  const bool is_only_a_start = !options.model.method && !options.needs_factors;
  if (!is_only_a_start || !determines_regression(matrix) || has_heavy_tails(matrix)) return {};
  return {.hidden_cells = 800,
          .most_folds = 2,
          .first_weight_steps = {-5},
          .is_thorough = false,
          .worthwhile_gain = 0.1,
          .tolerance_factor = 3,
          .averaged_fits = 1};
}

}  // namespace stemfill
