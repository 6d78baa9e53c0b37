#include "score/toeplitz_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "score/toeplitz_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

namespace {

using Rows = VectorRun<hn::CappedTag<double, kSchurRowGroup / 4>>;

// Takes `Width` columns of U from `first` on through V and the targets, in one trip over those.
template <Index Width>
HWY_INLINE void apply_columns(const SchurStep& step, Index first, Index row) {
  Rows u[Width];
  HWY_UNROLL(4)
  for (Index i = 0; i < Width; ++i) u[i] = Rows::load(step.positive.at(row, first + i));
  for (Index j = 0; j < step.negative.count; ++j) {
    Rows other = Rows::load(step.negative.at(row, j));
    HWY_UNROLL(4)
    for (Index i = 0; i < Width; ++i) {
      const HyperbolicRotation rotation = step.rotations[(first + i) * step.negative.count + j];
      u[i].subtract(rotation.into_u, other);
      other.subtract(rotation.into_v, u[i]);
    }
    other.store(step.negative.at(row, j));
  }
  HWY_UNROLL(4)
  for (Index i = 0; i < Width; ++i) {
    u[i].scale(step.positive_scales[first + i]);
    u[i].store(step.positive.at(row, first + i));
  }
  for (Index t = 0; t < step.targets.count; ++t) {
    Rows other = Rows::load(step.targets.at(row, t));
    HWY_UNROLL(4)
    for (Index i = 0; i < Width; ++i) {
      other.subtract(step.multipliers[(first + i) * step.targets.count + t], u[i]);
    }
    other.store(step.targets.at(row, t));
  }
}

}  // namespace

void schur_rows(const SchurStep& shared_step, Index begin, Index end) {
  constexpr Index kWidth = Rows::kStep == 8 ? 4 : 2;  // AVX-512 has twice the registers
  const SchurStep step = shared_step;                 // a local copy cannot alias the stores below
  for (Index row = begin; row < end; row += Rows::kLength) {
    Index done = 0;
    for (; done + kWidth <= step.positive.count; done += kWidth)
      apply_columns<kWidth>(step, done, row);
    for (; done < step.positive.count; ++done) apply_columns<1>(step, done, row);
    for (Index j = 0; j < step.negative.count; ++j) {
      Rows v = Rows::load(step.negative.at(row, j));
      v.scale(step.negative_scales[j]);
      v.store(step.negative.at(row, j));
    }
  }
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(schur_rows);

void apply_schur_step(const SchurStep& step, std::ptrdiff_t begin, std::ptrdiff_t end) {
  HWY_DYNAMIC_DISPATCH(schur_rows)(step, begin, end);
}

}  // namespace stemfill
#endif
