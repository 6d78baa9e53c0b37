#include "factor/matrix/hold_out.h"

#include <algorithm>

#include "core/random.h"

namespace stemfill {
namespace {

constexpr Index kFoldsInAll = 8;
// With this many cells, a mean squared error is known to about 3%.
constexpr Index kEnoughHiddenCells = 1500;
// Without a floor, a column that is nearly constant would decide everything.
constexpr float kLeastDeviation = 0.05F;

HoldOut::Fold make_fold(const PartialMatrix& matrix, std::uint64_t seed, Index number) {
  HoldOut::Fold fold{matrix, {}};
  const auto is_seen = matrix.weights > 0;
  Eigen::ArrayX<Index> left_in_row = is_seen.rowwise().count();
  Eigen::ArrayX<Index> left_in_column = is_seen.colwise().count();
  Random random(seed);
  for (Index cell = 0; cell < matrix.values.size(); ++cell) {
    const bool is_drawn = static_cast<Index>(random.next() % kFoldsInAll) == number;
    if (!is_drawn || matrix.weights(cell) == 0) continue;
    Index& in_row = left_in_row[cell % matrix.values.rows()];
    Index& in_column = left_in_column[cell / matrix.values.rows()];
    if (in_row == 1 || in_column == 1) continue;
    --in_row;
    --in_column;
    fold.hidden.push_back(cell);
    fold.shown.values(cell) = fold.shown.weights(cell) = 0;
  }
  return fold;
}

}  // namespace

Grid PartialMatrix::column_means() const {
  const Eigen::Array<float, 1, Eigen::Dynamic> means =
      (values * weights).colwise().sum() / weights.colwise().sum().max(1e-30F);
  return means.replicate(values.rows(), 1);
}

HoldOut::HoldOut(const PartialMatrix& matrix, std::uint64_t seed) : matrix_(matrix) {
  const Grid squares = (matrix.values - matrix.column_means()).square();
  deviations_ =
      PartialMatrix{squares, matrix.weights}.column_means().row(0).sqrt().max(kLeastDeviation);
  for (Index number = 0, hidden = 0; number < kFoldsInAll && hidden < kEnoughHiddenCells;
       ++number) {
    Fold fold = make_fold(matrix, seed, number);
    hidden += std::ssize(fold.hidden);
    if (!fold.hidden.empty()) folds_.push_back(std::move(fold));
  }
}

Eigen::ArrayXd HoldOut::errors(const Fold& fold, const Grid& estimate) const {
  Eigen::ArrayXd errors(fold.hidden.size());
  std::ranges::transform(fold.hidden, errors.begin(), [&](Index cell) {
    return (estimate(cell) - matrix_.values(cell)) * std::sqrt(matrix_.weights(cell)) /
           deviations_[cell / estimate.rows()];
  });
  return errors;
}

}  // namespace stemfill
