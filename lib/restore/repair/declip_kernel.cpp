#include "restore/repair/declip_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "restore/repair/declip_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

float take_magnitudes_lanes(const std::complex<float>* bins, std::ptrdiff_t count,
                            float* magnitudes) {
  float energy = 0;
  for_each_vector(count, [=, &energy](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto [real, imag] = load_complex(tag, bins + n);
    const auto power = hn::MulAdd(real, real, imag * imag);
    hn::StoreU(hn::Sqrt(power), tag, magnitudes + n);
    energy += sum_of_lanes(tag, power);
  });
  return energy;
}

void shrink_lanes(const float* magnitudes, const float* model, const float* tilt, float threshold,
                  std::ptrdiff_t count, std::complex<float>* bins) {
  for_each_vector(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto power = hn::LoadU(tag, magnitudes + n) * hn::LoadU(tag, model + n);
    const auto level = hn::Set(tag, threshold) * hn::LoadU(tag, tilt + n);
    const auto hypotenuse = hn::Sqrt(hn::MulAdd(power, power, level * level));
    const auto gain = hn::Set(tag, 1) - level / hypotenuse;
    const auto [real, imag] = load_complex(tag, bins + n);
    store_complex(gain * real, gain * imag, tag, bins + n);
  });
}

void project_lanes(const ProjectionArrays& arrays, std::ptrdiff_t count, HeavyBall ball) {
  for_each_vector(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto estimate = hn::LoadU(tag, arrays.estimate + n);
    const auto ahead = hn::LoadU(tag, arrays.ahead + n);
    const auto descent =
        hn::MulSub(hn::LoadU(tag, arrays.filtered + n), hn::LoadU(tag, arrays.scale + n), ahead);
    const auto with_momentum =
        hn::MulAdd(hn::Set(tag, 1 / ball.look_ahead), ahead - estimate, estimate);
    const auto wanted = hn::MulAdd(hn::Set(tag, ball.step_size), descent, with_momentum);
    const auto allowed = hn::Min(hn::Max(wanted, hn::LoadU(tag, arrays.lower + n)),
                                 hn::LoadU(tag, arrays.upper + n));
    hn::StoreU(allowed, tag, arrays.estimate + n);
    hn::StoreU(
        hn::MulAdd(hn::Set(tag, ball.look_ahead * ball.momentum), allowed - estimate, allowed), tag,
        arrays.ahead + n);
  });
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(take_magnitudes_lanes);
HWY_EXPORT(shrink_lanes);
HWY_EXPORT(project_lanes);

float take_magnitudes(const std::complex<float>* bins, std::ptrdiff_t count, float* magnitudes) {
  return HWY_DYNAMIC_DISPATCH(take_magnitudes_lanes)(bins, count, magnitudes);
}

void shrink(const float* magnitudes, const float* model, const float* tilt, float threshold,
            std::ptrdiff_t count, std::complex<float>* bins) {
  HWY_DYNAMIC_DISPATCH(shrink_lanes)(magnitudes, model, tilt, threshold, count, bins);
}

void project(const ProjectionArrays& arrays, std::ptrdiff_t count, HeavyBall ball) {
  HWY_DYNAMIC_DISPATCH(project_lanes)(arrays, count, ball);
}

}  // namespace stemfill
#endif
