#include "separate/stereo_kernel.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "separate/stereo_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

// The Hermitian matrix [left, real + i imag; real - i imag, right].
template <class Tag>
struct Hermitian {
  hn::Vec<Tag> left, right, real, imag;

  [[nodiscard]] HWY_INLINE std::array<ComplexVec<Tag>, 2> times(const ComplexVec<Tag>& a,
                                                                const ComplexVec<Tag>& b) const {
    return {{{left * a.real + real * b.real - imag * b.imag,
              left * a.imag + real * b.imag + imag * b.real},
             {right * b.real + real * a.real + imag * a.imag,
              right * b.imag + real * a.imag - imag * a.real}}};
  }
};

template <class Tag>
HWY_INLINE void filter_lanes(Tag tag, const StereoFrame& frame, std::ptrdiff_t bin) {
  const auto covariance_of = [&](std::ptrdiff_t index) HWY_ATTR {
    const StereoFrame::Source& source = frame.sources[index];
    const auto mask = hn::LoadU(tag, source.mask + bin);
    const float* entry = source.covariance + bin;
    return Hermitian<Tag>{mask * hn::LoadU(tag, entry), mask * hn::LoadU(tag, entry + frame.bins),
                          mask * hn::LoadU(tag, entry + 2 * frame.bins),
                          mask * hn::LoadU(tag, entry + 3 * frame.bins)};
  };
  Hermitian<Tag> sum = covariance_of(0);
  for (std::ptrdiff_t index = 1; index < frame.count; ++index) {
    const Hermitian<Tag> own = covariance_of(index);
    sum = {sum.left + own.left, sum.right + own.right, sum.real + own.real, sum.imag + own.imag};
  }
  const auto scale =
      hn::Set(tag, 1) / (sum.left * sum.right - sum.real * sum.real - sum.imag * sum.imag);
  const Hermitian<Tag> inverse{scale * sum.right, scale * sum.left, hn::Neg(scale * sum.real),
                               hn::Neg(scale * sum.imag)};
  const auto [first, second] =
      inverse.times(load_complex(tag, frame.left + bin), load_complex(tag, frame.right + bin));
  for (std::ptrdiff_t index = 0; index < frame.count; ++index) {
    const auto [left, right] = covariance_of(index).times(first, second);
    store_complex(left.real, left.imag, tag, frame.sources[index].left + bin);
    store_complex(right.real, right.imag, tag, frame.sources[index].right + bin);
  }
}

}  // namespace

void filter_stereo_lanes(const StereoFrame& frame) {
  for_each_vector(frame.bins,
                  [&](auto tag, std::ptrdiff_t bin) HWY_ATTR { filter_lanes(tag, frame, bin); });
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(filter_stereo_lanes);

void filter_stereo(const StereoFrame& frame) { HWY_DYNAMIC_DISPATCH(filter_stereo_lanes)(frame); }

}  // namespace stemfill
#endif
