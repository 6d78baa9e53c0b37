#include "restore/repair/lattice_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "restore/repair/lattice_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

/// Adds `count` terms, on two vectors at a time so that no addition waits for the one before.
/// `add(tag, index, first, second)` adds to two running sums.
template <class Real, class Add>
HWY_INLINE LatticeSums two_sums(std::ptrdiff_t count, const Add& add) {
  const hn::ScalableTag<Real> tag;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(tag));
  auto first_even = hn::Zero(tag);
  auto first_odd = first_even;
  auto second_even = first_even;
  auto second_odd = first_even;
  std::ptrdiff_t n = 0;
  for (; n + 2 * lanes <= count; n += 2 * lanes) {
    add(tag, n, first_even, second_even);
    add(tag, n + lanes, first_odd, second_odd);
  }
  const hn::CappedTag<Real, 1> single;
  auto first = hn::Set(single, hn::GetLane(hn::SumOfLanes(tag, first_even + first_odd)));
  auto second = hn::Set(single, hn::GetLane(hn::SumOfLanes(tag, second_even + second_odd)));
  for (; n < count; ++n) add(single, n, first, second);
  return {hn::GetLane(first), hn::GetLane(second)};
}

LatticeSums lattice_sums_lanes(const float* forward, const float* backward, const float* weights,
                               std::ptrdiff_t count) {
  return two_sums<float>(count,
                         [=](auto tag, std::ptrdiff_t n, auto& cross, auto& energy) HWY_ATTR {
                           const auto f = hn::LoadU(tag, forward + n);
                           const auto b = hn::LoadU(tag, backward + n);
                           const auto weight = hn::LoadU(tag, weights + n);
                           cross = hn::MulAdd(weight, f * b, cross);
                           energy = hn::MulAdd(weight, hn::MulAdd(f, f, b * b), energy);
                         });
}

double dot_product_lanes(const double* a, const double* b, std::ptrdiff_t count) {
  const auto add = [=](auto tag, std::ptrdiff_t n, auto& sum, auto& /*unused*/) HWY_ATTR {
    sum = hn::MulAdd(hn::LoadU(tag, a + n), hn::LoadU(tag, b + n), sum);
  };
  return two_sums<double>(count, add).cross;
}

void correlate_lanes(const double* taps, std::ptrdiff_t tap_count, const double* samples,
                     std::ptrdiff_t count, double* result) {
  const hn::ScalableTag<double> tag;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(tag));
  std::ptrdiff_t n = 0;
  for (; n + 2 * lanes <= count; n += 2 * lanes) {
    auto first = hn::Zero(tag);
    auto second = first;
    for (std::ptrdiff_t k = 0; k < tap_count; ++k) {
      const auto tap = hn::Set(tag, taps[k]);
      first = hn::MulAdd(tap, hn::LoadU(tag, samples + n + k), first);
      second = hn::MulAdd(tap, hn::LoadU(tag, samples + n + k + lanes), second);
    }
    hn::StoreU(first, tag, result + n);
    hn::StoreU(second, tag, result + n + lanes);
  }
  for (; n < count; ++n) result[n] = dot_product_lanes(taps, samples + n, tap_count);
}

template <class Real>
HWY_INLINE void reflect_lanes(Real reflection, std::ptrdiff_t count, Real* forward,
                              Real* backward) {
  for_each_vector<Real>(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto f = hn::LoadU(tag, forward + n);
    const auto b = hn::LoadU(tag, backward + n);
    hn::StoreU(hn::MulAdd(hn::Set(tag, reflection), b, f), tag, forward + n);
    hn::StoreU(hn::MulAdd(hn::Set(tag, reflection), f, b), tag, backward + n);
  });
}

void reflect_floats(float reflection, std::ptrdiff_t count, float* forward, float* backward) {
  reflect_lanes(reflection, count, forward, backward);
}

void reflect_doubles(double reflection, std::ptrdiff_t count, double* forward, double* backward) {
  reflect_lanes(reflection, count, forward, backward);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(lattice_sums_lanes);
HWY_EXPORT(dot_product_lanes);
HWY_EXPORT(correlate_lanes);
HWY_EXPORT(reflect_floats);
HWY_EXPORT(reflect_doubles);

LatticeSums lattice_sums(const float* forward, const float* backward, const float* weights,
                         std::ptrdiff_t count) {
  return HWY_DYNAMIC_DISPATCH(lattice_sums_lanes)(forward, backward, weights, count);
}

double dot_product(const double* a, const double* b, std::ptrdiff_t count) {
  return HWY_DYNAMIC_DISPATCH(dot_product_lanes)(a, b, count);
}

void correlate(const double* taps, std::ptrdiff_t tap_count, const double* samples,
               std::ptrdiff_t count, double* result) {
  HWY_DYNAMIC_DISPATCH(correlate_lanes)(taps, tap_count, samples, count, result);
}

void reflect(float reflection, std::ptrdiff_t count, float* forward, float* backward) {
  HWY_DYNAMIC_DISPATCH(reflect_floats)(reflection, count, forward, backward);
}

void reflect(double reflection, std::ptrdiff_t count, double* forward, double* backward) {
  HWY_DYNAMIC_DISPATCH(reflect_doubles)(reflection, count, forward, backward);
}

}  // namespace stemfill
#endif
