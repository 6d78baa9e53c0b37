#pragma once

#include <cstddef>

namespace stemfill {

/// A matrix whose element (row, column) is at[row * row_stride + column * column_stride].
template <class Real>
struct StridedMatrix {
  const Real* at;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;
};

/// left x right, of rows x depth and depth x columns.
template <class Real>
struct MatrixProduct {
  StridedMatrix<Real> left;
  StridedMatrix<Real> right;
  std::ptrdiff_t rows;
  std::ptrdiff_t depth;
  std::ptrdiff_t columns;
  bool lower_only = false;  ///< lets entries above the diagonal be left out
};

/// Writes a column-major result. It is fastest where `right` is column-major too.
void store_product(const MatrixProduct<float>& product, float* result);
void store_product(const MatrixProduct<double>& product, double* result);

}  // namespace stemfill
