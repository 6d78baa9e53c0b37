#include "factor/matrix/clocks.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/indices.h"
#include "core/quantile.h"
#include "factor/matrix/dates.h"

namespace stemfill {
namespace {

constexpr double kStepTolerance = 0.05;  // of the step, for rounding and a logger's jitter
// Fewer steps can be alike by chance. They must be closer, and no fewer than the holes.
constexpr Index kSureSteps = 4;
constexpr double kStrictStepTolerance = 0.002;

void continue_clock(Eigen::Ref<Eigen::ArrayXd> values, Eigen::Ref<Eigen::ArrayXf> weights) {
  const std::vector<Index> rows = indices_where(weights > 0);
  const Index holes = values.size() - std::ssize(rows);
  if (holes == 0 || rows.size() < 3) return;
  Eigen::ArrayXd steps(rows.size() - 1);
  for (Index i = 0; i < steps.size(); ++i) {
    steps[i] = (values[rows[i + 1]] - values[rows[i]]) / static_cast<double>(rows[i + 1] - rows[i]);
  }
  const double step = quantile_of(steps, 0.5);
  const double tolerance = steps.size() < kSureSteps ? kStrictStepTolerance : kStepTolerance;
  const Eigen::ArrayX<bool> is_usual = (steps - step).abs() < tolerance * std::abs(step);
  const Index usual = is_usual.count();
  if (4 * usual < 3 * steps.size() || usual < std::min(kSureSteps, holes)) return;

  const auto fill = [&](Index first, Index end, Index known, double slope) {
    for (Index row = first; row < end; ++row) {
      values[row] = std::max(0.0, values[known] + slope * static_cast<double>(row - known));
      weights[row] = 1;
    }
  };
  for (Index i = 0; i < steps.size(); ++i) {
    if (is_usual[i]) fill(rows[i] + 1, rows[i + 1], rows[i], steps[i]);
  }
  if ((steps / step < 0).any()) return;
  if (is_usual[0]) fill(0, rows.front(), rows.front(), step);
  if (is_usual[steps.size() - 1]) fill(rows.back() + 1, values.size(), rows.back(), step);
}

}  // namespace

Index continue_clocks(Eigen::ArrayXXd& values, Grid& weights) {
  const Index holes = (weights == 0).count();
  for (Index column = 0; column < values.cols(); ++column) {
    auto own = values.col(column);
    if (!holds_dates(own, weights.col(column))) {
      continue_clock(own, weights.col(column));
      continue;
    }
    own = (weights.col(column) > 0).select(own, 0).unaryExpr(&days_of);
    continue_clock(own, weights.col(column));
    own = own.unaryExpr(&date_of);
  }
  return holes - (weights == 0).count();
}

}  // namespace stemfill
