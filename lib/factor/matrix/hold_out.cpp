#include "factor/matrix/hold_out.h"

#include <algorithm>
#include <numbers>

#include "core/random.h"

namespace stemfill {
namespace {

constexpr Index kFoldsInAll = 8;
// If the columns with holes yield fewer, the other columns give cells too.
constexpr Index kFewHiddenCells = 200;
// A thin column gives this many in all folds together, if it can spare them.
constexpr Index kThinColumnCells = 32;
// Without a floor, a column that is nearly constant would decide everything.
constexpr float kLeastDeviation = 0.05F;

using Counts = Eigen::ArrayX<Index>;

// Makes folds by copying the matrix's holes to other rows of their columns.
class HoleCopier {
 public:
  HoleCopier(const PartialMatrix& matrix, std::uint64_t seed, Index enough_cells)
      : matrix_(matrix),
        rows_(matrix.values.rows()),
        seen_(matrix.seen_in_columns()),
        folds_(std::min(kFoldsInAll,
                        ceil_div(kFoldsInAll * enough_cells, std::max<Index>(seen_.sum(), 1)))),
        quotas_((seen_ + kFoldsInAll - 1) / kFoldsInAll),
        holes_of_row_(rows_),
        turns_(seen_.size()),
        random_(seed) {
    for (Index column = 0; column < seen_.size(); ++column) {
      turns_[column] = random_.uniform();
      for (Index row = 0; row < rows_; ++row) {
        if (is_hole(row, column)) holes_of_row_[row].push_back(static_cast<int>(column));
      }
    }
    quotas_ = matrix.thin_columns().select(quotas_.max(kThinColumnCells / folds_), quotas_);
    const Counts where_holes_are = (seen_ < rows_).select(quotas_, 0);
    if (folds_ * where_holes_are.sum() >= kFewHiddenCells) quotas_ = where_holes_are;
  }

  [[nodiscard]] Index fold_count() const { return folds_; }

  HoldOut::Fold next_fold() {
    fold_ = {matrix_, {}};
    left_in_row_ = (matrix_.weights > 0).rowwise().count();
    hidden_in_column_.setZero(seen_.size());
    for (Index column = 0; column < seen_.size(); ++column) fill_quota(column);
    std::ranges::sort(fold_.hidden);
    return std::move(fold_);
  }

 private:
  [[nodiscard]] bool is_hole(Index row, Index column) const {
    return row >= 0 && row < rows_ && matrix_.weights(row, column) == 0;
  }
  [[nodiscard]] bool can_spare(Index column) const {
    return hidden_in_column_[column] < seen_[column] / 2;
  }
  [[nodiscard]] bool wants_more(Index column) const {
    return hidden_in_column_[column] < quotas_[column] && can_spare(column);
  }
  Index draw(Index count) { return static_cast<Index>(random_.next() % count); }

  void fill_quota(Index column) {
    std::vector<Index> holes;
    std::vector<Index> cells;
    for (Index row = 0; row < rows_; ++row) (is_hole(row, column) ? holes : cells).push_back(row);
    for (Index tries = 0; tries < seen_[column] && wants_more(column); ++tries) {
      // Steps of the golden ratio spread the folds evenly over the column.
      turns_[column] = std::fmod(turns_[column] + std::numbers::phi, 1.0);
      const Index to =
          cells[static_cast<Index>(turns_[column] * static_cast<double>(cells.size()))];
      if (holes.empty()) {
        hide(to, column);
      } else {
        copy_row(holes[draw(std::ssize(holes))], to, column);
      }
    }
  }

  // Copies the hole in `column`, and others until both rows lack equally many cells.
  void copy_row(Index from, Index to, Index column) {
    const std::vector<int>& others = holes_of_row_[from];
    const Index count = std::ssize(others);
    const Index lacking = seen_.size() - left_in_row_[to];
    const Index first = draw(count);
    for (Index i = 0; i < (count > lacking + 1 ? count - lacking : 0); ++i) {
      const Index other = others[(first + i) % count];
      if (other != column && wants_more(other)) copy_run(from, to, other);
    }
    copy_run(from, to, column);
  }

  // Copies a hole with those that adjoin it above and below.
  void copy_run(Index from, Index to, Index column) {
    hide(to, column);
    for (const Index step : {1, -1}) {
      for (Index offset = step; is_hole(from + offset, column) && can_spare(column);
           offset += step) {
        hide((to + offset + rows_) % rows_, column);
      }
    }
  }

  void hide(Index row, Index column) {
    if (fold_.shown.weights(row, column) == 0 || left_in_row_[row] == 1 || !can_spare(column))
      return;
    --left_in_row_[row];
    ++hidden_in_column_[column];
    fold_.hidden.push_back(column * rows_ + row);
    fold_.shown.values(row, column) = fold_.shown.weights(row, column) = 0;
  }

  const PartialMatrix& matrix_;
  Index rows_;
  Counts seen_;
  Index folds_;
  Counts quotas_;  // cells to hide in each column of each fold
  std::vector<std::vector<int>> holes_of_row_;
  Eigen::ArrayXd turns_;  // how far down each column the last copy went, from 0 to 1
  Random random_;

  HoldOut::Fold fold_;
  Counts left_in_row_;
  Counts hidden_in_column_;
};

}  // namespace

HoldOut::HoldOut(const PartialMatrix& matrix, std::uint64_t seed, Index enough_cells)
    : matrix_(matrix) {
  deviations_ = matrix.column_variances().sqrt().max(kLeastDeviation);
  HoleCopier copier(matrix, seed, enough_cells);
  for (Index number = 0; number < copier.fold_count(); ++number) {
    Fold fold = copier.next_fold();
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
