#include "score/spectra_kernel.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "score/spectra_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

using BinTag = hn::CappedTag<double, kBinGroup>;
using Bins = ComplexVec<BinTag>;

HWY_INLINE Bins load_bins(const double* spectrum, std::ptrdiff_t bins) {
  return {hn::LoadU(BinTag(), spectrum), hn::LoadU(BinTag(), spectrum + bins)};
}

HWY_INLINE void store_bins(const Bins& values, double* spectrum, std::ptrdiff_t bins) {
  hn::StoreU(values.real, BinTag(), spectrum);
  hn::StoreU(values.imag, BinTag(), spectrum + bins);
}

HWY_INLINE void add_product(const Bins& a, const Bins& b, Bins& sum) {
  sum.real = hn::NegMulAdd(a.imag, b.imag, hn::MulAdd(a.real, b.real, sum.real));
  sum.imag = hn::MulAdd(a.imag, b.real, hn::MulAdd(a.real, b.imag, sum.imag));
}

// Two rows by two columns stay in registers. At an odd edge the last row or column is computed
// twice, to the same value, which saves a second code path.
HWY_INLINE void multiply_tile(const SpectraView& left, const SpectraView& right,
                              const SpectraView& product, Accumulate accumulate, std::ptrdiff_t i0,
                              std::ptrdiff_t j0, std::ptrdiff_t bin) {
  const std::ptrdiff_t bins = product.bins;
  const std::ptrdiff_t i1 = std::min(i0 + 1, product.rows - 1);
  const std::ptrdiff_t j1 = std::min(j0 + 1, product.columns - 1);
  Bins sum00{hn::Zero(BinTag()), hn::Zero(BinTag())};
  Bins sum01 = sum00;
  Bins sum10 = sum00;
  Bins sum11 = sum00;
  if (accumulate == Accumulate::kYes) {
    sum00 = load_bins(product.at(i0, j0) + bin, bins);
    sum01 = load_bins(product.at(i0, j1) + bin, bins);
    sum10 = load_bins(product.at(i1, j0) + bin, bins);
    sum11 = load_bins(product.at(i1, j1) + bin, bins);
  }
  for (std::ptrdiff_t k = 0; k < left.columns; ++k) {
    const Bins a0 = load_bins(left.at(i0, k) + bin, bins);
    const Bins a1 = load_bins(left.at(i1, k) + bin, bins);
    const Bins b0 = load_bins(right.at(k, j0) + bin, bins);
    add_product(a0, b0, sum00);
    add_product(a1, b0, sum10);
    const Bins b1 = load_bins(right.at(k, j1) + bin, bins);
    add_product(a0, b1, sum01);
    add_product(a1, b1, sum11);
  }
  store_bins(sum00, product.at(i0, j0) + bin, bins);
  store_bins(sum01, product.at(i0, j1) + bin, bins);
  store_bins(sum10, product.at(i1, j0) + bin, bins);
  store_bins(sum11, product.at(i1, j1) + bin, bins);
}

// The views come by value, so that the compiler knows the stores leave them alone.
void multiply_bins(SpectraView left, SpectraView right, SpectraView product, Accumulate accumulate,
                   std::ptrdiff_t first, std::ptrdiff_t count) {
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(BinTag()));
  for (std::ptrdiff_t row = 0; row < product.rows; row += 2) {
    for (std::ptrdiff_t column = 0; column < product.columns; column += 2) {
      for (std::ptrdiff_t bin = first; bin < first + count; bin += lanes) {
        multiply_tile(left, right, product, accumulate, row, column, bin);
      }
    }
  }
}

void split_lanes(const std::complex<double>* bins, std::ptrdiff_t count, double imaginary_sign,
                 double* real, double* imag) {
  for_each_vector<double>(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto parts = load_complex(tag, bins + n);
    hn::StoreU(parts.real, tag, real + n);
    hn::StoreU(parts.imag * hn::Set(tag, imaginary_sign), tag, imag + n);
  });
}

void join_lanes(const double* real, const double* imag, std::ptrdiff_t count, double scale,
                std::complex<double>* bins) {
  for_each_vector<double>(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto gain = hn::Set(tag, scale);
    store_complex(hn::LoadU(tag, real + n) * gain, hn::LoadU(tag, imag + n) * gain, tag, bins + n);
  });
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(multiply_bins);
HWY_EXPORT(split_lanes);
HWY_EXPORT(join_lanes);

void split_bins(const std::complex<double>* bins, std::ptrdiff_t count, double imaginary_sign,
                double* real, double* imag) {
  HWY_DYNAMIC_DISPATCH(split_lanes)(bins, count, imaginary_sign, real, imag);
}

void join_bins(const double* real, const double* imag, std::ptrdiff_t count, double scale,
               std::complex<double>* bins) {
  HWY_DYNAMIC_DISPATCH(join_lanes)(real, imag, count, scale, bins);
}

void multiply_spectra(const SpectraView& left, const SpectraView& right, const SpectraView& product,
                      Accumulate accumulate, std::ptrdiff_t first, std::ptrdiff_t count) {
  HWY_DYNAMIC_DISPATCH(multiply_bins)(left, right, product, accumulate, first, count);
}

}  // namespace stemfill
#endif
