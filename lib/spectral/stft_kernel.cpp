#include "spectral/stft_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spectral/stft_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

void multiply_lanes(const float* a, const float* b, Index count, float* out) {
  for_each_vector(count, [=](auto tag, Index n) HWY_ATTR {
    hn::StoreU(hn::LoadU(tag, a + n) * hn::LoadU(tag, b + n), tag, out + n);
  });
}

void multiply_add_lanes(const float* a, const float* b, Index count, float* out) {
  for_each_vector(count, [=](auto tag, Index n) HWY_ATTR {
    const auto sum = hn::LoadU(tag, out + n);
    hn::StoreU(hn::MulAdd(hn::LoadU(tag, a + n), hn::LoadU(tag, b + n), sum), tag, out + n);
  });
}

void scale_bins_lanes(const float* gains, Index count, std::complex<float>* bins) {
  for_each_vector(count, [=](auto tag, Index n) HWY_ATTR {
    const auto gain = hn::LoadU(tag, gains + n);
    const auto [real, imag] = load_complex(tag, bins + n);
    store_complex(gain * real, gain * imag, tag, bins + n);
  });
}

// Bin half - k has the conjugate twiddle, and comes from the same two values.
void untangle_lanes(const std::complex<float>* in, Index half, float gain,
                    const std::complex<float>* twiddles, std::complex<float>* out) {
  for_each_vector((half + 1) / 2, [=](auto tag, Index k) HWY_ATTR {
    const auto mirrored = [&](auto value) HWY_ATTR -> decltype(value) {
      return {hn::Reverse(tag, value.real), hn::Neg(hn::Reverse(tag, value.imag))};
    };
    const Index opposite = half - k + 1 - static_cast<Index>(hn::Lanes(tag));
    const auto a = load_complex(tag, in + k);
    const auto b = mirrored(load_complex(tag, in + opposite));
    const auto sum = (a + b) * hn::Set(tag, gain);
    const auto difference = a - b;
    const auto twiddle = load_complex(tag, twiddles + k);
    const decltype(a) turned{twiddle.real * difference.real - twiddle.imag * difference.imag,
                             twiddle.real * difference.imag + twiddle.imag * difference.real};
    store_complex(sum + turned, out + k);
    store_complex(mirrored(sum - turned), out + opposite);
  });
  if (half % 2 == 0) out[half / 2] = 2 * gain * std::conj(in[half / 2]);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(untangle_lanes);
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

void untangle(const std::complex<float>* in, std::ptrdiff_t half, float gain,
              const std::complex<float>* twiddles, std::complex<float>* out) {
  HWY_DYNAMIC_DISPATCH(untangle_lanes)(in, half, gain, twiddles, out);
}

}  // namespace stemfill
#endif
