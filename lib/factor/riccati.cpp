#include "factor/riccati.h"

#include <Eigen/Cholesky>

#include "factor/eigensystem.h"
#include "factor/product.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// A few large bases would otherwise leave most threads idle.
constexpr Index kLinesPerTask = 64;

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

// The lower triangle of c' b c, with c = w lower.
Eigen::MatrixXd congruent(const Eigen::MatrixXd& b, Eigen::MatrixXd w,
                          const Eigen::MatrixXd& lower) {
  const Index side = b.rows();
  Eigen::MatrixXd c(side, side);
  parallel_chunks(side, kLinesPerTask, [&](Index first, Index count) {
    c.middleCols(first, count) =
        product_of(w.rightCols(side - first), lower.block(first, first, side - first, count));
  });
  w.setZero();
  parallel_chunks(side, kLinesPerTask, [&](Index first, Index count) {
    w.block(first, first, side - first, count) = product_of(
        c.rightCols(side - first).transpose(), product_of(b, c.middleCols(first, count)));
  });
  return w;
}

}  // namespace

// With a = L L', X = L'^-1 (L' w b w L)^(1/2) L^-1. Each matrix is overwritten once it is spent.
std::optional<Eigen::MatrixXd> solve_riccati(Eigen::MatrixXd a, Eigen::MatrixXd w,
                                             Eigen::MatrixXd b) {
  if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(a).info() != Eigen::Success) return std::nullopt;
  a.triangularView<Eigen::StrictlyUpper>().setZero();
  b = congruent(b, std::move(w), a);
  if (!b.allFinite()) return std::nullopt;

  const Eigensystem inner = eigensystem_of(b);
  b = inner.values.max(0).sqrt().sqrt().matrix().asDiagonal() * inner.vectors.transpose();
  parallel_chunks(b.rows(), kLinesPerTask, [&](Index first, Index count) {
    divide_by_lower(a, b.middleRows(first, count));
  });
  return gram_of(b);
}

}  // namespace stemfill
