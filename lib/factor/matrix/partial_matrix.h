#pragma once

#include "stemfill/core/array.h"

namespace stemfill {

/// A matrix with holes. Both arrays have its shape and hold 0 in the holes.
struct PartialMatrix {
  Grid values;
  Grid weights;

  /// The weighted mean of each column.
  [[nodiscard]] Eigen::ArrayXf column_means() const;
  /// Those, each repeated down its column.
  [[nodiscard]] Grid mean_estimate() const;
  [[nodiscard]] Eigen::ArrayXf column_variances() const;
  /// The values, with `estimate` in the holes. A weight under 1 mixes the two.
  [[nodiscard]] Grid filled_from(const Grid& estimate) const;
  [[nodiscard]] PartialMatrix transposed() const;
  [[nodiscard]] Eigen::ArrayX<Index> seen_in_columns() const;
  /// Those with under a quarter of the average number of values.
  [[nodiscard]] Eigen::ArrayX<bool> thin_columns() const;
};

/// Limits an estimate to between zero and twice the largest observed value of each column.
void keep_plausible(const PartialMatrix& matrix, Grid& estimate);

}  // namespace stemfill
