#pragma once

#include <cstdint>
#include <vector>

#include "factor/matrix/partial_matrix.h"

namespace stemfill {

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

  /// `matrix` has columns of similar scale, and must outlive this. Folds are added until they hide
  /// `enough_cells`: with n, a root-mean-square error is known to about 1 / √(2n) of itself.
  HoldOut(const PartialMatrix& matrix, std::uint64_t seed, Index enough_cells);

  /// Empty if no cell can be spared.
  [[nodiscard]] const std::vector<Fold>& folds() const { return folds_; }

  /// What the fold of this number shows or, one past the folds, the whole matrix.
  [[nodiscard]] const PartialMatrix& shown(Index number) const {
    return number < std::ssize(folds_) ? folds_[number].shown : matrix_;
  }

  /// The errors of `estimate` in the cells that `fold` hides. They are in units of their column's
  /// standard deviation, so that all columns count alike, and carry the roots of their weights.
  [[nodiscard]] Eigen::ArrayXd errors(const Fold& fold, const Grid& estimate) const;

 private:
  const PartialMatrix& matrix_;
  Eigen::ArrayXf deviations_;
  std::vector<Fold> folds_;
};

}  // namespace stemfill
