#pragma once

#include "factor/matrix/partial_matrix.h"
#include "stemfill/core/array.h"
#include "stemfill/factor/nmf.h"

namespace stemfill {

/// Each column's unit, from the cells that a fold of a hold-out shows. In the whole matrix's units,
/// small values would betray that the hidden ones are large, which is not so of real holes.
Eigen::Array<float, 1, Eigen::Dynamic> fold_units(const PartialMatrix& shown);

/// An NMF of what a fold shows, fitted in fold_units() and scaled back.
NmfResult factorize_fold(const PartialMatrix& shown, const NmfOptions& options,
                         const Progress& progress);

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
