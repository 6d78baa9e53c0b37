#include "factor/eigensystem_kernel.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <new>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "factor/eigensystem_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

// The steps leave rows apart, so a strip of rows goes through all of them while it is in the cache.
using Column = VectorRun<hn::ScalableTag<double>>;
constexpr Index kHeight = Column::kLength;

void reflect(const double* v, double gain, Index first, Index side, double* strip) {
  Column sum = Column::load(strip + first * kHeight);
  for (Index n = first + 1; n < side; ++n) sum.add(v[n], Column::load(strip + n * kHeight));
  sum.scale(-gain);
  for (Index n = first; n < side; ++n) {
    Column column = Column::load(strip + n * kHeight);
    column.add(n == first ? 1 : v[n], sum);
    column.store(strip + n * kHeight);
  }
}

void rotate(const RotationSweep& sweep, double* strip) {
  double* at = strip + sweep.first * kHeight;
  Column x = Column::load(at);
  for (const auto [cosine, sine] : sweep.rotations) {
    Column y = Column::load(at + kHeight);
    Column done = x;
    done.scale(cosine);
    done.add(sine, y);
    done.store(at);
    y.scale(cosine);
    y.subtract(sine, x);
    x = y;
    at += kHeight;
  }
  x.store(at);
}

}  // namespace

// H A H = A - v w' - w v', with w = p - gain (p' v) v / 2 and p = gain A v.
void reflect_both_sides_lanes(const double* v, double gain, Index side, Index stride,
                              double* matrix) {
  const hn::ScalableTag<double> whole;
  std::vector<double> storage(side);
  double* w = storage.data();
  for (Index j = 0; j < side; ++j) {
    const double* column = matrix + j * stride;
    const double own = v[j];
    auto dots = hn::Zero(whole);
    double dot = column[j] * own;
    for_each_vector<double>(side - j - 1, [&](auto tag, Index below) HWY_ATTR {
      const Index i = j + 1 + below;
      const auto entries = hn::LoadU(tag, column + i);
      hn::StoreU(hn::MulAdd(entries, hn::Set(tag, own), hn::LoadU(tag, w + i)), tag, w + i);
      if constexpr (hn::MaxLanes(decltype(tag)()) == 1) {
        dot += column[i] * v[i];
      } else {
        dots = hn::MulAdd(entries, hn::LoadU(tag, v + i), dots);
      }
    });
    w[j] = gain * (w[j] + dot + sum_of_lanes(whole, dots));
  }
  const double along_v = gain / 2 * std::inner_product(v, v + side, w, 0.0);
  for (Index i = 0; i < side; ++i) w[i] -= along_v * v[i];
  for (Index j = 0; j < side; ++j) {
    double* column = matrix + j * stride;
    for_each_vector<double>(side - j, [=, v_j = v[j], w_j = w[j]](auto tag, Index below) HWY_ATTR {
      const Index i = j + below;
      const auto less =
          hn::NegMulAdd(hn::LoadU(tag, v + i), hn::Set(tag, w_j), hn::LoadU(tag, column + i));
      hn::StoreU(hn::NegMulAdd(hn::LoadU(tag, w + i), hn::Set(tag, v_j), less), tag, column + i);
    });
  }
}

void eigenvector_strips(const OrthogonalSteps& steps, Index first, Index end, double* vectors) {
  const Index side = steps.side;
  const auto storage = hwy::AllocateAligned<double>(side * kHeight);
  if (!storage) throw std::bad_alloc();
  double* strip = storage.get();
  for (Index top = first; top < end; top += kHeight) {
    const Index rows = std::min(kHeight, end - top);
    std::fill_n(strip, side * kHeight, 0.0);
    for (Index row = 0; row < rows; ++row) strip[(top + row) * kHeight + row] = 1;
    for (Index k = 0; k + 1 < side; ++k) {
      reflect(steps.reflectors + k * side, steps.gains[k], k + 1, side, strip);
    }
    for (const RotationSweep& sweep : steps.sweeps) rotate(sweep, strip);
    for (Index n = 0; n < side; ++n)
      std::copy_n(strip + n * kHeight, rows, vectors + n * side + top);
  }
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(reflect_both_sides_lanes);
HWY_EXPORT(eigenvector_strips);

void reflect_both_sides(const double* v, double gain, std::ptrdiff_t side, std::ptrdiff_t stride,
                        double* matrix) {
  HWY_DYNAMIC_DISPATCH(reflect_both_sides_lanes)(v, gain, side, stride, matrix);
}

void form_eigenvectors(const OrthogonalSteps& steps, std::ptrdiff_t first, std::ptrdiff_t end,
                       double* vectors) {
  HWY_DYNAMIC_DISPATCH(eigenvector_strips)(steps, first, end, vectors);
}

}  // namespace stemfill
#endif
