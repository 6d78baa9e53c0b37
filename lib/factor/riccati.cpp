#include "factor/riccati.h"

#include <Eigen/Cholesky>

#include "factor/eigensystem.h"
#include "factor/product.h"

namespace stemfill {
namespace {

// x = x lower^-1, by halves, so that nearly all of the work is in product_of().
void divide_by_lower(const Eigen::Ref<const Eigen::MatrixXd>& lower,
                     Eigen::Ref<Eigen::MatrixXd> x) {
  constexpr Index kLargestUndivided = 32;
  if (lower.rows() <= kLargestUndivided) {
    return lower.triangularView<Eigen::Lower>().solveInPlace<Eigen::OnTheRight>(x);
  }
  const Index left = lower.rows() / 2;
  const Index right = lower.rows() - left;
  divide_by_lower(lower.bottomRightCorner(right, right), x.rightCols(right));
  x.leftCols(left) -= product_of(x.rightCols(right), lower.bottomLeftCorner(right, left));
  divide_by_lower(lower.topLeftCorner(left, left), x.leftCols(left));
}

}  // namespace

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
  divide_by_lower(a, w);
  return gram_of(w);
}

}  // namespace stemfill
