#include "factor/matrix/regression.h"

#include <Eigen/Cholesky>

#include "factor/product.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr int kEmIterations = 12;
// A hole's variance given the rest of its row, as a share of its column's, before any is known.
constexpr double kFirstVarianceShare = 0.3;
// The covariance is shrunk as if so many more rows had been seen, with independent columns.
constexpr double kPriorRows = 2;
// The least such rows, as a share of the real ones: single-precision sums stay positive definite.
constexpr double kLeastShrinkage = 1e-4;
// Keeps the covariance invertible where a column is constant.
constexpr float kLeastVariance = 1e-8F;
constexpr Index kMostRegressors = 128;
constexpr Index kRowsPerRegressor = 3;
constexpr Index kRowsPerTask = 512;

}  // namespace

bool suits_regression(const Grid& matrix) {
  const Index shorter = std::min(matrix.rows(), matrix.cols());
  return shorter <= kMostRegressors && matrix.size() >= kRowsPerRegressor * shorter * shorter;
}

bool determines_regression(const PartialMatrix& matrix) {
  if (!suits_regression(matrix.values)) return false;
  Grid seen = (matrix.weights > 0).cast<float>();
  if (seen.rows() < seen.cols()) seen.transposeInPlace();
  return gram_of(seen).minCoeff() >= static_cast<float>(kRowsPerRegressor * seen.cols());
}

// EM for n centred Gaussian rows z with the precision P. Given the rest of its row, a cell has the
// mean zⱼ − (P z)ⱼ / Pⱼⱼ and the variance vⱼ = 1 / Pⱼⱼ. The E step sets the holes to those means,
// column by column: one Gauss-Seidel sweep toward their joint mean. The M step is
//
//   P⁻¹ = (Σ z zᵀ + diag(hⱼ vⱼ + n₀ σⱼ²)) / (n + n₀),
//
// where column j has hⱼ holes and the observed variance σⱼ², and the prior is worth n₀ rows. It
// leaves out the covariances between a row's holes.
Grid regress_linearly(const PartialMatrix& matrix, const Grid& estimate) {
  if (estimate.rows() < estimate.cols()) {
    return regress_linearly(matrix.transposed(), estimate.transpose()).transpose();
  }
  const auto rows = static_cast<double>(estimate.rows());
  const Grid holes = (matrix.weights == 0).cast<float>();
  const Eigen::ArrayXd hole_counts = holes.colwise().sum().cast<double>();
  const Eigen::ArrayXd variances = matrix.column_variances().max(kLeastVariance).cast<double>();
  const double prior_rows = std::max(kPriorRows, kLeastShrinkage * rows);

  Grid centred = matrix.filled_from(estimate);
  Eigen::Array<float, 1, Eigen::Dynamic> means = Eigen::ArrayXf::Zero(estimate.cols());
  Eigen::ArrayXd hole_variances = kFirstVarianceShare * variances;
  for (int iteration = 0; iteration < kEmIterations; ++iteration) {
    const Eigen::Array<float, 1, Eigen::Dynamic> shift = centred.colwise().mean();
    centred.rowwise() -= shift;
    means += shift;
    Eigen::MatrixXd scatter = gram_of(centred).cast<double>();
    scatter.diagonal().array() += hole_counts * hole_variances + prior_rows * variances;
    const Eigen::MatrixXd precision =
        scatter.llt().solve(Eigen::MatrixXd::Identity(scatter.rows(), scatter.cols())) *
        (rows + prior_rows);
    hole_variances = precision.diagonal().array().inverse();
    const Eigen::MatrixXf slopes = (precision * hole_variances.matrix().asDiagonal()).cast<float>();
    parallel_chunks(centred.rows(), kRowsPerTask, [&](Index first, Index count) {
      auto part = centred.middleRows(first, count);
      Eigen::VectorXf residuals(count);
      for (Index column = 0; column < part.cols(); ++column) {
        if (hole_counts[column] == 0) continue;
        residuals.noalias() = part.matrix() * slopes.col(column);
        part.col(column) -= holes.col(column).segment(first, count) * residuals.array();
      }
    });
  }
  return centred.rowwise() + means;
}

}  // namespace stemfill
