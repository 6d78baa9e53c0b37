#include "score/spectra_kernel.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "score/spectra_kernel.cpp"
#include <hwy/foreach_target.h>

#include "spectral/bin_group-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

// Two rows by two columns stay in registers. At an odd edge the last row or column is computed
// twice, to the same value, which saves a second code path.
HWY_INLINE void multiply_tile(const SpectraView& left, const SpectraView& right,
                              const SpectraView& product, Accumulate accumulate, Index i0, Index j0,
                              Index group, Index lane) {
  const Index i1 = std::min(i0 + 1, product.rows - 1);
  const Index j1 = std::min(j0 + 1, product.columns - 1);
  Bins sum00{hn::Zero(kBinTag), hn::Zero(kBinTag)};
  Bins sum01 = sum00;
  Bins sum10 = sum00;
  Bins sum11 = sum00;
  if (accumulate == Accumulate::kYes) {
    sum00 = load_bins(product.at(i0, j0)[group], lane);
    sum01 = load_bins(product.at(i0, j1)[group], lane);
    sum10 = load_bins(product.at(i1, j0)[group], lane);
    sum11 = load_bins(product.at(i1, j1)[group], lane);
  }
  for (Index k = 0; k < left.columns; ++k) {
    const Bins a0 = load_bins(left.at(i0, k)[group], lane);
    const Bins a1 = load_bins(left.at(i1, k)[group], lane);
    const Bins b0 = load_bins(right.at(k, j0)[group], lane);
    sum00 = multiply_add(a0, b0, sum00);
    sum10 = multiply_add(a1, b0, sum10);
    const Bins b1 = load_bins(right.at(k, j1)[group], lane);
    sum01 = multiply_add(a0, b1, sum01);
    sum11 = multiply_add(a1, b1, sum11);
  }
  store_bins(sum00, product.at(i0, j0)[group], lane);
  store_bins(sum01, product.at(i0, j1)[group], lane);
  store_bins(sum10, product.at(i1, j0)[group], lane);
  store_bins(sum11, product.at(i1, j1)[group], lane);
}

// The views come by value, so that the compiler knows the stores leave them alone.
void multiply_bins(SpectraView left, SpectraView right, SpectraView product, Accumulate accumulate,
                   Index first, Index count) {
  for (Index row = 0; row < product.rows; row += 2) {
    for (Index column = 0; column < product.columns; column += 2) {
      for (Index group = first; group < first + count; ++group) {
        for (Index lane = 0; lane < BinGroup::kSize; lane += kBinLanes) {
          multiply_tile(left, right, product, accumulate, row, column, group, lane);
        }
      }
    }
  }
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(multiply_bins);

void multiply_spectra(const SpectraView& left, const SpectraView& right, const SpectraView& product,
                      Accumulate accumulate, std::ptrdiff_t first, std::ptrdiff_t count) {
  HWY_DYNAMIC_DISPATCH(multiply_bins)(left, right, product, accumulate, first, count);
}

}  // namespace stemfill
#endif
