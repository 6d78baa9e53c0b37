#pragma once

#include <cstdint>
#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// A matrix with holes. Both arrays have its shape and hold 0 in the holes.
struct PartialMatrix {
  Grid values;
  Grid weights;

  /// The weighted mean of each column, repeated down that column.
  [[nodiscard]] Grid column_means() const;
  [[nodiscard]] Eigen::ArrayX<Index> seen_in_columns() const;
  /// Those with under a quarter of the average number of values.
  [[nodiscard]] Eigen::ArrayX<bool> thin_columns() const;
};

/// Observed cells that are hidden from a model in order to judge it.
///
/// They are shaped like the real holes, which a fold copies to other rows of their columns: a gap
/// stays a gap, and cells that are missing together are hidden together. That takes an eighth of
/// a column's values, or up to half for a long gap. A large matrix needs only one fold to tell good
/// models from bad; a small one gets up to eight. No row loses its last cell.
class HoldOut {
 public:
  struct Fold {
    PartialMatrix shown;
    std::vector<Index> hidden;  ///< positions in column-major order
  };

  /// `matrix` has columns of similar scale, and must outlive this.
  HoldOut(const PartialMatrix& matrix, std::uint64_t seed);

  /// Empty if no cell can be spared.
  [[nodiscard]] const std::vector<Fold>& folds() const { return folds_; }

  /// The errors of `estimate` in the cells that `fold` hides. They are in units of their column's
  /// standard deviation, so that every column has its say, and carry the roots of their weights.
  [[nodiscard]] Eigen::ArrayXd errors(const Fold& fold, const Grid& estimate) const;

 private:
  const PartialMatrix& matrix_;
  Eigen::ArrayXf deviations_;
  std::vector<Fold> folds_;
};

}  // namespace stemfill
