#pragma once

// Matrix products in the processor's widest vectors, where Eigen's use those of the build's target.
// An operand is any matrix or array in memory, or a block or transpose of one. Only
// parallel_product() leaves the calling thread.

#include "factor/product_kernel.h"
#include "stemfill/core/array.h"

namespace stemfill {

/// to = from', in tiles that are turned in registers. Eigen would copy entry by entry.
inline void copy_transposed(const Eigen::Ref<const Grid>& from, Eigen::Ref<Grid> to) {
  const Index rows = from.rows() / 4 * 4;
  const Index columns = from.cols() / 4 * 4;
  for (Index j = 0; j < columns; j += 4) {
    for (Index i = 0; i < rows; i += 4) {
      Eigen::Array44f tile = from.block<4, 4>(i, j);
      tile.transposeInPlace();
      to.block<4, 4>(j, i) = tile;
    }
  }
  for (Index row = rows; row < from.rows(); ++row) to.col(row) = from.row(row).transpose();
  for (Index n = columns; n < from.cols(); ++n) to.row(n) = from.col(n).transpose();
}

template <class Left, class Right>
MatrixProduct<typename Left::Scalar> plan_product(const Left& left, const Right& right) {
  return {{left.data(), left.rowStride(), left.colStride()},
          {right.data(), right.rowStride(), right.colStride()},
          left.rows(),
          left.cols(),
          right.cols()};
}

template <class Left, class Right>
Eigen::MatrixX<typename Left::Scalar> product_of(const Left& left, const Right& right) {
  Eigen::MatrixX<typename Left::Scalar> result(left.rows(), right.cols());
  store_product(plan_product(left, right), result.data());
  return result;
}

/// product_of() on the thread pool, with the same bits on any number of threads.
Grid parallel_product(const Eigen::Ref<const Grid>& left, const Eigen::Ref<const Grid>& right);

/// The columns' inner products, in half of the operations of product_of().
template <class Columns>
Eigen::MatrixX<typename Columns::Scalar> gram_of(const Columns& columns) {
  Eigen::MatrixX<typename Columns::Scalar> gram(columns.cols(), columns.cols());
  auto product = plan_product(columns.transpose(), columns);
  product.lower_only = true;
  store_product(product, gram.data());
  for (Index n = 1; n < gram.cols(); ++n) gram.col(n).head(n) = gram.row(n).head(n).transpose();
  return gram;
}

}  // namespace stemfill
