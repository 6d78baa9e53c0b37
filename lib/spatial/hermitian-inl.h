// 2 x 2 matrices for kernels. Highway includes this file once per vector target.

#if defined(STEMFILL_SPATIAL_HERMITIAN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef STEMFILL_SPATIAL_HERMITIAN_INL_H
#undef STEMFILL_SPATIAL_HERMITIAN_INL_H
#else
#define STEMFILL_SPATIAL_HERMITIAN_INL_H
#endif

#include <array>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

template <class Tag>
using ChannelPair = std::array<ComplexVec<Tag>, 2>;

template <class Tag>
HWY_INLINE ChannelPair<Tag> operator+(const ChannelPair<Tag>& a, const ChannelPair<Tag>& b) {
  return {a[0] + b[0], a[1] + b[1]};
}

template <class Tag>
HWY_INLINE ChannelPair<Tag> operator-(const ChannelPair<Tag>& a, const ChannelPair<Tag>& b) {
  return {a[0] - b[0], a[1] - b[1]};
}

// The Hermitian matrix [left, real + i imag; real - i imag, right].
template <class Tag>
struct Hermitian {
  hn::Vec<Tag> left, right, real, imag;

  /// From SpatialCovariance::entries(), whose columns have `bins` values.
  static HWY_INLINE Hermitian load(const float* entry, std::ptrdiff_t bins) {
    return {hn::LoadU(Tag(), entry), hn::LoadU(Tag(), entry + bins),
            hn::LoadU(Tag(), entry + 2 * bins), hn::LoadU(Tag(), entry + 3 * bins)};
  }
  [[nodiscard]] HWY_INLINE Hermitian times(hn::Vec<Tag> gain) const {
    return {gain * left, gain * right, gain * real, gain * imag};
  }
  [[nodiscard]] HWY_INLINE Hermitian plus(const Hermitian& other) const {
    return {left + other.left, right + other.right, real + other.real, imag + other.imag};
  }
  [[nodiscard]] HWY_INLINE Hermitian minus(const Hermitian& other) const {
    return {left - other.left, right - other.right, real - other.real, imag - other.imag};
  }
  [[nodiscard]] HWY_INLINE Hermitian inverse() const {
    const auto scale = hn::Set(Tag(), 1) / (left * right - real * real - imag * imag);
    return {scale * right, scale * left, hn::Neg(scale * real), hn::Neg(scale * imag)};
  }
  [[nodiscard]] HWY_INLINE ChannelPair<Tag> column(int channel) const {
    if (channel == 0) return {{{left, hn::Zero(Tag())}, {real, hn::Neg(imag)}}};
    return {{{real, imag}, {right, hn::Zero(Tag())}}};
  }
  [[nodiscard]] HWY_INLINE ChannelPair<Tag> times(const ChannelPair<Tag>& vector) const {
    const auto& [a, b] = vector;
    return {{{left * a.real + real * b.real - imag * b.imag,
              left * a.imag + real * b.imag + imag * b.real},
             {right * b.real + real * a.real + imag * a.imag,
              right * b.imag + real * a.imag - imag * a.real}}};
  }
};

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
