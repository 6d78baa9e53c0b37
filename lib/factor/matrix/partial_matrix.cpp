#include "factor/matrix/partial_matrix.h"

namespace stemfill {

Eigen::ArrayXf PartialMatrix::column_means() const {
  return (values * weights).colwise().sum() / weights.colwise().sum().max(1e-30F);
}

Grid PartialMatrix::mean_estimate() const {
  const Eigen::ArrayXf means = column_means();
  Grid estimate(values.rows(), values.cols());
  for (Index column = 0; column < means.size(); ++column) estimate.col(column) = means[column];
  return estimate;
}

Eigen::ArrayXf PartialMatrix::column_variances() const {
  return PartialMatrix{(values - mean_estimate()).square(), weights}.column_means();
}

Grid PartialMatrix::filled_from(const Grid& estimate) const {
  return estimate + weights.min(1) * (values - estimate);
}

PartialMatrix PartialMatrix::transposed() const {
  return {values.transpose(), weights.transpose()};
}

Eigen::ArrayX<Index> PartialMatrix::seen_in_columns() const {
  return (weights > 0).colwise().count();
}

Eigen::ArrayX<bool> PartialMatrix::thin_columns() const {
  const Eigen::ArrayX<Index> seen = seen_in_columns();
  return 4 * seen * seen.size() < seen.sum();
}

void keep_plausible(const PartialMatrix& matrix, Grid& estimate) {
  for (Index column = 0; column < estimate.cols(); ++column) {
    estimate.col(column) =
        estimate.col(column).max(0).min(2 * matrix.values.col(column).maxCoeff());
  }
}

}  // namespace stemfill
