#include "factor/eigensystem_kernel.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <new>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "factor/eigensystem_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

using Count = std::ptrdiff_t;
// The steps leave rows apart, so a strip of rows goes through all of them while it is in the cache.
using Column = VectorRun<hn::ScalableTag<double>>;
constexpr Count kHeight = Column::kLength;

void reflect(const double* v, double gain, Count first, Count side, double* strip) {
  Column sum = Column::load(strip + first * kHeight);
  for (Count n = first + 1; n < side; ++n) sum.add(v[n], Column::load(strip + n * kHeight));
  sum.scale(-gain);
  for (Count n = first; n < side; ++n) {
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

void eigenvector_strips(const OrthogonalSteps& steps, double* vectors) {
  const Count side = steps.side;
  const auto storage = hwy::AllocateAligned<double>(side * kHeight);
  if (!storage) throw std::bad_alloc();
  double* strip = storage.get();
  for (Count top = 0; top < side; top += kHeight) {
    const Count rows = std::min(kHeight, side - top);
    std::fill_n(strip, side * kHeight, 0.0);
    for (Count row = 0; row < rows; ++row) strip[(top + row) * kHeight + row] = 1;
    for (Count k = 0; k + 1 < side; ++k) {
      reflect(steps.reflectors + k * side, steps.gains[k], k + 1, side, strip);
    }
    for (const RotationSweep& sweep : steps.sweeps) rotate(sweep, strip);
    for (Count n = 0; n < side; ++n)
      std::copy_n(strip + n * kHeight, rows, vectors + n * side + top);
  }
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(eigenvector_strips);

void form_eigenvectors(const OrthogonalSteps& steps, double* vectors) {
  HWY_DYNAMIC_DISPATCH(eigenvector_strips)(steps, vectors);
}

}  // namespace stemfill
#endif
