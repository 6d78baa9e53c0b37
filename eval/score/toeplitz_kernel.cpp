#include "score/toeplitz_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "score/toeplitz_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

// Four vectors of a column hide the latency of the chain that runs through u.
constexpr std::ptrdiff_t kSchurVectors = 4;
using SchurTag = hn::CappedTag<double, kSchurRowGroup / kSchurVectors>;
using SchurVector = hn::Vec<SchurTag>;

// The "mixed" form, which updates v from the new u, is the stable one (Bojanczyk, Brent, de Hoog
// and Sweet 1995).
HWY_INLINE void rotate(const HyperbolicRotation& rotation, SchurVector& u, double* v) {
  const SchurTag d;
  const auto reflection = hn::Set(d, rotation.reflection);
  const auto old_v = hn::LoadU(d, v);
  u = hn::Mul(hn::NegMulAdd(reflection, old_v, u), hn::Set(d, rotation.stretch));
  hn::StoreU(hn::NegMulAdd(reflection, u, hn::Mul(old_v, hn::Set(d, rotation.shrink))), d, v);
}

HWY_INLINE void subtract(double multiplier, SchurVector u, double* target) {
  const SchurTag d;
  hn::StoreU(hn::NegMulAdd(hn::Set(d, multiplier), u, hn::LoadU(d, target)), d, target);
}

void schur_rows(const SchurStep& shared_step, std::ptrdiff_t begin, std::ptrdiff_t end) {
  const SchurStep step = shared_step;  // a local copy cannot alias the stores below
  const SchurTag d;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  for (auto row = begin; row < end; row += kSchurVectors * lanes) {
    for (std::ptrdiff_t i = 0; i < step.positive.count; ++i) {
      double* u = step.positive.data + i * step.positive.stride + row;
      auto u0 = hn::LoadU(d, u);
      auto u1 = hn::LoadU(d, u + lanes);
      auto u2 = hn::LoadU(d, u + 2 * lanes);
      auto u3 = hn::LoadU(d, u + 3 * lanes);
      for (std::ptrdiff_t j = 0; j < step.negative.count; ++j) {
        const auto rotation = step.rotations[i * step.negative.count + j];
        double* v = step.negative.data + j * step.negative.stride + row;
        rotate(rotation, u0, v);
        rotate(rotation, u1, v + lanes);
        rotate(rotation, u2, v + 2 * lanes);
        rotate(rotation, u3, v + 3 * lanes);
      }
      for (std::ptrdiff_t t = 0; t < step.targets.count; ++t) {
        const double multiplier = step.multipliers[i * step.targets.count + t];
        double* target = step.targets.data + t * step.targets.stride + row;
        subtract(multiplier, u0, target);
        subtract(multiplier, u1, target + lanes);
        subtract(multiplier, u2, target + 2 * lanes);
        subtract(multiplier, u3, target + 3 * lanes);
      }
      hn::StoreU(u0, d, u);
      hn::StoreU(u1, d, u + lanes);
      hn::StoreU(u2, d, u + 2 * lanes);
      hn::StoreU(u3, d, u + 3 * lanes);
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
