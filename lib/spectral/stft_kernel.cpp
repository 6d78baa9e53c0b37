#include "spectral/stft_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spectral/stft_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

void multiply_lanes(const float* a, const float* b, std::ptrdiff_t count, float* out) {
  for_each_vector(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    hn::StoreU(hn::LoadU(tag, a + n) * hn::LoadU(tag, b + n), tag, out + n);
  });
}

void multiply_add_lanes(const float* a, const float* b, std::ptrdiff_t count, float* out) {
  for_each_vector(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto sum = hn::LoadU(tag, out + n);
    hn::StoreU(hn::MulAdd(hn::LoadU(tag, a + n), hn::LoadU(tag, b + n), sum), tag, out + n);
  });
}

void scale_bins_lanes(const float* gains, std::ptrdiff_t count, std::complex<float>* bins) {
  for_each_vector(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto gain = hn::LoadU(tag, gains + n);
    const auto [real, imag] = load_complex(tag, bins + n);
    store_complex(gain * real, gain * imag, tag, bins + n);
  });
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(multiply_lanes);
HWY_EXPORT(multiply_add_lanes);
HWY_EXPORT(scale_bins_lanes);

void multiply(const float* a, const float* b, std::ptrdiff_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(multiply_lanes)(a, b, count, out);
}

void multiply_add(const float* a, const float* b, std::ptrdiff_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(multiply_add_lanes)(a, b, count, out);
}

void scale_bins(const float* gains, std::ptrdiff_t count, std::complex<float>* bins) {
  HWY_DYNAMIC_DISPATCH(scale_bins_lanes)(gains, count, bins);
}

}  // namespace stemfill
#endif
