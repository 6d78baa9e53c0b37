#include "factor/riccati.h"

#include <Eigen/Cholesky>

#include "factor/eigensystem.h"
#include "factor/product.h"

namespace stemfill {

// With a = L L', X = L'^-1 (L' w b w L)^(1/2) L^-1. Each matrix is overwritten once it is spent.
std::optional<Eigen::MatrixXd> solve_riccati(Eigen::MatrixXd a, Eigen::MatrixXd w,
                                             Eigen::MatrixXd b) {
  if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(a).info() != Eigen::Success) return std::nullopt;
  a.triangularView<Eigen::StrictlyUpper>().setZero();
  w = product_of(w, a);
  b = product_of(b, w);
  b = product_of(w.transpose(), b);
  if (!b.allFinite()) return std::nullopt;

  const Eigensystem inner = eigensystem_of(b);
  w = inner.values.max(0).sqrt().sqrt().matrix().asDiagonal() * inner.vectors.transpose();
  a.triangularView<Eigen::Lower>().solveInPlace<Eigen::OnTheRight>(w);
  return gram_of(w);
}

}  // namespace stemfill
