#include "factor/product_kernel.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "factor/product_kernel.cpp"
#include <hwy/foreach_target.h>

#include "factor/panel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

template <class Real>
constexpr Index kPanelRows = 2 * kLanesOf<Real>;
// A panel this deep stays in the first-level cache.
constexpr Index kPanelDepth = 192;

// Copies rows x depth entries into a column-major panel, with zeros below them.
template <class Real>
void pack(StridedMatrix<Real> from, Index rows, Index depth, Real* panel) {
  const hn::ScalableTag<Real> tag;
  for (Index step = 0; step < depth; ++step) {
    const Real* column = from.at + step * from.column_stride;
    Real* to = panel + step * kPanelRows<Real>;
    for (Index row = 0; row < kPanelRows<Real>; row += kLanesOf<Real>) {
      const bool is_whole = from.row_stride == 1 && row + kLanesOf<Real> <= rows;
      hn::Store(is_whole ? hn::LoadU(tag, column + row) : hn::Zero(tag), tag, to + row);
      if (is_whole) continue;
      for (Index n = row; n < std::min(rows, row + kLanesOf<Real>); ++n) {
        to[n] = column[n * from.row_stride];
      }
    }
  }
}

template <class Real>
HWY_NOINLINE void put_lanes(hn::Vec<hn::ScalableTag<Real>> values, Index count, bool adds,
                            Real* to) {
  HWY_ALIGN Real lanes[kLanesOf<Real>];
  hn::Store(values, hn::ScalableTag<Real>(), lanes);
  for (Index n = 0; n < count; ++n) to[n] = adds ? to[n] + lanes[n] : lanes[n];
}

template <class Real>
void multiply_by_panels(const MatrixProduct<Real>& product, Real* result) {
  const hn::ScalableTag<Real> tag;
  const StridedMatrix<Real> left = product.left;
  const StridedMatrix<Real> right = product.right;
  const Index stride = product.rows;
  HWY_ALIGN Real panel[kPanelRows<Real> * kPanelDepth];
  for (Index step = 0; step == 0 || step < product.depth; step += kPanelDepth) {
    const Index depth = std::min(kPanelDepth, product.depth - step);
    for (Index top = 0; top < product.rows; top += kPanelRows<Real>) {
      const Index rows = std::min(kPanelRows<Real>, product.rows - top);
      pack<Real>({left.at + top * left.row_stride + step * left.column_stride, left.row_stride,
                  left.column_stride},
                 rows, depth, panel);
      const auto put = [=](hn::Vec<hn::ScalableTag<Real>> sum, std::size_t offset) HWY_ATTR {
        const Index row = offset % kPanelRows<Real>;
        if (row >= rows) return;
        Real* to = result + offset / kPanelRows<Real> * stride + top + row;
        if (rows - row < kLanesOf<Real>) return put_lanes<Real>(sum, rows - row, step > 0, to);
        hn::StoreU(step > 0 ? sum + hn::LoadU(tag, to) : sum, tag, to);
      };
      multiply_panel<2>(
          panel, depth, {right.at + step * right.row_stride, right.row_stride, right.column_stride},
          product.lower_only ? std::min(top + rows, product.columns) : product.columns, put);
    }
  }
}

}  // namespace

void float_product(const MatrixProduct<float>& product, float* result) {
  multiply_by_panels(product, result);
}

void double_product(const MatrixProduct<double>& product, double* result) {
  multiply_by_panels(product, result);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(float_product);
HWY_EXPORT(double_product);

void store_product(const MatrixProduct<float>& product, float* result) {
  HWY_DYNAMIC_DISPATCH(float_product)(product, result);
}

void store_product(const MatrixProduct<double>& product, double* result) {
  HWY_DYNAMIC_DISPATCH(double_product)(product, result);
}

}  // namespace stemfill
#endif
