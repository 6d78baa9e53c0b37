#pragma once

#include <cstddef>

#include "spectral/negacyclic_kernel.h"

namespace stemfill {

/// A matrix whose entries are spectra.
struct SpectraView {
  BinGroup* data;
  std::ptrdiff_t groups;  ///< in each spectrum
  std::ptrdiff_t rows;
  std::ptrdiff_t columns;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;

  [[nodiscard]] BinGroup* at(std::ptrdiff_t row, std::ptrdiff_t column) const {
    return data + row * row_stride + column * column_stride;
  }
  [[nodiscard]] SpectraView top_rows(std::ptrdiff_t count) const {
    return {data, groups, count, columns, row_stride, column_stride};
  }
  [[nodiscard]] SpectraView middle_columns(std::ptrdiff_t first, std::ptrdiff_t count) const {
    return {at(0, first), groups, rows, count, row_stride, column_stride};
  }
  [[nodiscard]] SpectraView transposed() const {
    return {data, groups, columns, rows, column_stride, row_stride};
  }
};

enum class Accumulate : bool { kNo, kYes };

/// The matrix product left × right in each bin of `count` groups from `first` on.
/// Summed over blocks it correlates many signals, and summed over channels it filters them.
void multiply_spectra(const SpectraView& left, const SpectraView& right, const SpectraView& product,
                      Accumulate accumulate, std::ptrdiff_t first, std::ptrdiff_t count);

}  // namespace stemfill
