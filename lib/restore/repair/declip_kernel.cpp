#include "stemfill/restore/repair/declip_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stemfill/restore/repair/declip_kernel.cpp"
#include <hwy/foreach_target.h>

#include "stemfill/core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

float take_magnitudes_lanes(const std::complex<float>* bins, std::ptrdiff_t count,
                            float* magnitudes) {
  float energy = 0;
  for_each_vector(count, [=, &energy](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto [real, imag] = load_complex(tag, bins + n);
    const auto power = hn::MulAdd(real, real, imag * imag);
    hn::StoreU(hn::Sqrt(power), tag, magnitudes + n);
    energy += hn::GetLane(hn::SumOfLanes(tag, power));
  });
  return energy;
}

void shrinkage_gains_lanes(const float* magnitudes, const float* tilt, float threshold,
                           std::ptrdiff_t count, float* model) {
  for_each_vector(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto power = hn::LoadU(tag, magnitudes + n) * hn::LoadU(tag, model + n);
    const auto level = hn::Set(tag, threshold) * hn::LoadU(tag, tilt + n);
    const auto hypotenuse = hn::Sqrt(hn::MulAdd(power, power, level * level));
    hn::StoreU(hn::Set(tag, 1) - level / hypotenuse, tag, model + n);
  });
}

void project_lanes(const ProjectionArrays& arrays, std::ptrdiff_t count, float momentum) {
  for_each_vector(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto wanted = hn::LoadU(tag, arrays.filtered + n) * hn::LoadU(tag, arrays.scale + n);
    const auto allowed = hn::Min(hn::Max(wanted, hn::LoadU(tag, arrays.lower + n)),
                                 hn::LoadU(tag, arrays.upper + n));
    const auto change = allowed - hn::LoadU(tag, arrays.estimate + n);
    hn::StoreU(allowed, tag, arrays.estimate + n);
    hn::StoreU(hn::MulAdd(hn::Set(tag, momentum), change, allowed), tag, arrays.ahead + n);
  });
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(take_magnitudes_lanes);
HWY_EXPORT(shrinkage_gains_lanes);
HWY_EXPORT(project_lanes);

float take_magnitudes(const std::complex<float>* bins, std::ptrdiff_t count, float* magnitudes) {
  return HWY_DYNAMIC_DISPATCH(take_magnitudes_lanes)(bins, count, magnitudes);
}

void shrinkage_gains(const float* magnitudes, const float* tilt, float threshold,
                     std::ptrdiff_t count, float* model) {
  HWY_DYNAMIC_DISPATCH(shrinkage_gains_lanes)(magnitudes, tilt, threshold, count, model);
}

void project(const ProjectionArrays& arrays, std::ptrdiff_t count, float momentum) {
  HWY_DYNAMIC_DISPATCH(project_lanes)(arrays, count, momentum);
}

}  // namespace stemfill
#endif
