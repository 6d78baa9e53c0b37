// Helpers for kernels. Highway includes this file once per vector target, hence the toggled guard.

#if defined(STEMFILL_CORE_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef STEMFILL_CORE_VECTOR_INL_H
#undef STEMFILL_CORE_VECTOR_INL_H
#else
#define STEMFILL_CORE_VECTOR_INL_H
#endif

#include <hwy/highway.h>

#include <complex>
#include <cstddef>

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// As in the rest of the library. Kernels do not include Eigen.
using Index = std::ptrdiff_t;

template <class Tag>
HWY_INLINE auto sum_of_lanes(Tag tag, hn::Vec<Tag> values) {
  return hn::GetLane(hn::SumOfLanes(tag, values));
}

/// Calls `body(tag, index)` over 0 ... count - 1: whole vectors first, then single lanes.
template <class Real = float, class Body>
HWY_INLINE void for_each_vector(Index count, const Body& body) {
  const hn::ScalableTag<Real> whole;
  const auto lanes = static_cast<Index>(hn::Lanes(whole));
  Index index = 0;
  for (; index + lanes <= count; index += lanes) body(whole, index);
  for (; index < count; ++index) body(hn::CappedTag<Real, 1>(), index);
}

/// Adjacent doubles in four vectors, which hide the latency of a chain of multiply-adds.
template <class Tag>
struct VectorRun {
  static constexpr Index kStep = hn::MaxLanes(Tag());
  static constexpr Index kLength = 4 * kStep;

  hn::Vec<Tag> parts[4];

  static HWY_INLINE VectorRun load(const double* from) {
    return {{hn::LoadU(Tag(), from), hn::LoadU(Tag(), from + kStep),
             hn::LoadU(Tag(), from + 2 * kStep), hn::LoadU(Tag(), from + 3 * kStep)}};
  }
  HWY_INLINE void store(double* to) const {
    HWY_UNROLL(4)
    for (int n = 0; n < 4; ++n) hn::StoreU(parts[n], Tag(), to + n * kStep);
  }
  HWY_INLINE void scale(double factor) {
    HWY_UNROLL(4)
    for (auto& part : parts) part *= hn::Set(Tag(), factor);
  }
  HWY_INLINE void add(double factor, const VectorRun& other) {
    HWY_UNROLL(4)
    for (int n = 0; n < 4; ++n)
      parts[n] = hn::MulAdd(hn::Set(Tag(), factor), other.parts[n], parts[n]);
  }
  HWY_INLINE void subtract(double factor, const VectorRun& other) {
    HWY_UNROLL(4)
    for (int n = 0; n < 4; ++n)
      parts[n] = hn::NegMulAdd(hn::Set(Tag(), factor), other.parts[n], parts[n]);
  }
};

template <class Tag>
struct ComplexVec {
  hn::Vec<Tag> real;
  hn::Vec<Tag> imag;
};

template <class Tag, class Real>
HWY_INLINE ComplexVec<Tag> load_complex(Tag tag, const std::complex<Real>* values) {
  ComplexVec<Tag> parts;
  hn::LoadInterleaved2(tag, reinterpret_cast<const Real*>(values), parts.real, parts.imag);
  return parts;
}

template <class Tag, class Real>
HWY_INLINE void store_complex(hn::Vec<Tag> real, hn::Vec<Tag> imag, Tag tag,
                              std::complex<Real>* values) {
  hn::StoreInterleaved2(real, imag, tag, reinterpret_cast<Real*>(values));
}

template <class Tag, class Real>
HWY_INLINE void store_complex(ComplexVec<Tag> value, std::complex<Real>* values) {
  store_complex(value.real, value.imag, Tag(), values);
}

template <class Tag>
HWY_INLINE ComplexVec<Tag> operator+(ComplexVec<Tag> a, ComplexVec<Tag> b) {
  return {a.real + b.real, a.imag + b.imag};
}

template <class Tag>
HWY_INLINE ComplexVec<Tag> operator-(ComplexVec<Tag> a, ComplexVec<Tag> b) {
  return {a.real - b.real, a.imag - b.imag};
}

template <class Tag>
HWY_INLINE ComplexVec<Tag> operator*(ComplexVec<Tag> a, hn::Vec<Tag> gain) {
  return {a.real * gain, a.imag * gain};
}

/// sum + a b.
template <class Tag>
HWY_INLINE ComplexVec<Tag> multiply_add(ComplexVec<Tag> a, ComplexVec<Tag> b, ComplexVec<Tag> sum) {
  return {hn::MulAdd(a.real, b.real, hn::NegMulAdd(a.imag, b.imag, sum.real)),
          hn::MulAdd(a.real, b.imag, hn::MulAdd(a.imag, b.real, sum.imag))};
}

/// a times the conjugate of b.
template <class Tag>
HWY_INLINE ComplexVec<Tag> times_conjugate(ComplexVec<Tag> a, ComplexVec<Tag> b) {
  return {hn::MulAdd(a.real, b.real, a.imag * b.imag), hn::MulSub(a.imag, b.real, a.real * b.imag)};
}

/// The real part of a times the conjugate of b.
template <class Tag>
HWY_INLINE hn::Vec<Tag> along(ComplexVec<Tag> a, ComplexVec<Tag> b) {
  return hn::MulAdd(a.real, b.real, a.imag * b.imag);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
