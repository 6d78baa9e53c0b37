#pragma once

#include "factor/matrix/partial_matrix.h"
#include "stemfill/core/array.h"
#include "stemfill/factor/nmf.h"

namespace stemfill {

/// The mean weighted by size: unlike the plain mean, it does not inflate a column of mostly zeros.
/// Not a number if all are zero.
template <class Sizes>
auto typical_size(const Sizes& sizes) {
  return sizes.square().sum() / sizes.sum();
}

/// A unit and an origin for each column, in which grams, years and percentages look alike.
class ColumnUnits {
 public:
  /// `values` count where `weights` is positive, as it is somewhere in every column.
  ColumnUnits(const Eigen::ArrayXXd& values, const Grid& weights);

  [[nodiscard]] PartialMatrix measure(const Eigen::ArrayXXd& values, const Grid& weights) const;
  /// Back in the table's own units.
  [[nodiscard]] Eigen::ArrayXXd restore(const Grid& estimate) const;
  /// Factors of the table itself. If any origin was moved, a last, constant component holds that.
  [[nodiscard]] Factors restore(const Factors& factors) const;

  /// What one unit is in the table's own terms.
  [[nodiscard]] double unit(Index column) const { return units_[column]; }

 private:
  using PerColumn = Eigen::Array<double, 1, Eigen::Dynamic>;

  PerColumn origins_;
  PerColumn units_;
};

}  // namespace stemfill
