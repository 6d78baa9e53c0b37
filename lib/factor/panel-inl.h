// The core of every matrix product: a panel, whose columns are a few vectors high, times a
// matrix. Highway includes this file once per vector target, hence the toggled guard.

#if defined(STEMFILL_FACTOR_PANEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef STEMFILL_FACTOR_PANEL_INL_H
#undef STEMFILL_FACTOR_PANEL_INL_H
#else
#define STEMFILL_FACTOR_PANEL_INL_H
#endif

#include "core/vector-inl.h"
#include "factor/product_kernel.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

template <class Real>
constexpr Index kLanesOf = hn::MaxLanes(hn::ScalableTag<Real>());
constexpr Index kLanes = kLanesOf<float>;

using Strided = StridedMatrix<float>;

template <Index Vectors, Index Columns, class Real, class Finish>
HWY_INLINE void multiply_tile(const Real* panel, Index depth, StridedMatrix<Real> matrix,
                              Index first, const Finish& finish) {
  const hn::ScalableTag<Real> tag;
  hn::Vec<decltype(tag)> sums[Columns][Vectors];
#pragma GCC unroll 8
  for (auto& column : sums) {
    for (auto& sum : column) sum = hn::Zero(tag);
  }
  const Real* row = matrix.at + first * matrix.column_stride;
  for (const Real* end = panel + depth * Vectors * kLanesOf<Real>; panel != end;
       panel += Vectors * kLanesOf<Real>) {
    hn::Vec<decltype(tag)> values[Vectors];
    for (Index n = 0; n < Vectors; ++n) values[n] = hn::LoadU(tag, panel + n * kLanesOf<Real>);
#pragma GCC unroll 8
    for (Index column = 0; column < Columns; ++column) {
      const auto factor = hn::Set(tag, row[column * matrix.column_stride]);
      for (Index n = 0; n < Vectors; ++n) {
        sums[column][n] = hn::MulAdd(values[n], factor, sums[column][n]);
      }
    }
    row += matrix.row_stride;
  }
#pragma GCC unroll 8
  for (Index column = 0; column < Columns; ++column) {
#pragma GCC unroll 2
    for (Index n = 0; n < Vectors; ++n) {
      finish(sums[column][n], ((first + column) * Vectors + n) * kLanesOf<Real>);
    }
  }
}

/// Gives `finish` each vector of panel x matrix, with its offset in the result. The panel is
/// column-major, `Vectors` high and `depth` wide.
template <Index Vectors, class Real, class Finish>
HWY_INLINE void multiply_panel(const Real* panel, Index depth, StridedMatrix<Real> matrix,
                               Index columns, const Finish& finish) {
  // Twelve sums, two operands and a broadcast fill AVX2's sixteen registers.
  constexpr Index kTile = Vectors == 1 ? 8 : 6;
  Index done = 0;
  // Single columns wait for their own sums, so the last eight or nine go as two fours.
  const Index wide = kTile == 6 && columns >= 8 && columns % 6 / 2 == 1 ? columns - 8 : columns;
  for (; done + kTile <= wide; done += kTile) {
    multiply_tile<Vectors, kTile>(panel, depth, matrix, done, finish);
  }
  for (; done + 4 <= columns; done += 4) {
    multiply_tile<Vectors, 4>(panel, depth, matrix, done, finish);
  }
  for (; done < columns; ++done) multiply_tile<Vectors, 1>(panel, depth, matrix, done, finish);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
