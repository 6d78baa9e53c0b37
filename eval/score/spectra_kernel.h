#pragma once

#include <complex>
#include <cstddef>

namespace stemfill {

/// A matrix whose entries are spectra.
struct SpectraView {
  std::complex<double>* data;
  std::ptrdiff_t bins;
  std::ptrdiff_t rows;
  std::ptrdiff_t columns;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;

  [[nodiscard]] std::complex<double>* at(std::ptrdiff_t row, std::ptrdiff_t column) const {
    return data + row * row_stride + column * column_stride;
  }
  [[nodiscard]] SpectraView top_rows(std::ptrdiff_t count) const {
    return {data, bins, count, columns, row_stride, column_stride};
  }
  [[nodiscard]] SpectraView middle_columns(std::ptrdiff_t first, std::ptrdiff_t count) const {
    return {at(0, first), bins, rows, count, row_stride, column_stride};
  }
  [[nodiscard]] SpectraView transposed() const {
    return {data, bins, columns, rows, column_stride, row_stride};
  }
};

/// Bins come in whole groups of this many: the widest vector.
constexpr std::ptrdiff_t kBinGroup = 8;

enum class Accumulate : bool { kNo, kYes };

/// The matrix product left × right in each of `count` bins from `first`, both whole groups.
/// Summed over blocks it correlates many signals, and summed over channels it filters them.
void multiply_spectra(const SpectraView& left, const SpectraView& right, const SpectraView& product,
                      Accumulate accumulate, std::ptrdiff_t first, std::ptrdiff_t count);

}  // namespace stemfill
