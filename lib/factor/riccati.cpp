#include "factor/riccati.h"

#include <cblas.h>
#include <lapacke.h>

namespace stemfill {

// With a = L L', X = L'^-1 (L' w b w L)^(1/2) L^-1. Each matrix is overwritten once it is spent.
std::optional<Eigen::MatrixXd> solve_riccati(Eigen::MatrixXd a, Eigen::MatrixXd w,
                                             Eigen::MatrixXd b) {
  const auto n = static_cast<int>(a.rows());
  if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', n, a.data(), n) != 0) return std::nullopt;
  cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, n, n, 1, a.data(),
              n, w.data(), n);
  Eigen::MatrixXd product(n, n);
  cblas_dsymm(CblasColMajor, CblasLeft, CblasLower, n, n, 1, b.data(), n, w.data(), n, 0,
              product.data(), n);
  cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, n, n, n, 1, w.data(), n, product.data(), n,
              0, b.data(), n);

  Eigen::VectorXd values(n);
  if (LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, b.data(), n, values.data()) != 0) {
    return std::nullopt;
  }
  b.array().rowwise() *= values.array().max(0).sqrt().sqrt().transpose();
  cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, n, n, 1, a.data(), n,
              b.data(), n);
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, 1, b.data(), n, 0, product.data(), n);
  w = product.selfadjointView<Eigen::Lower>();
  return w;
}

}  // namespace stemfill
