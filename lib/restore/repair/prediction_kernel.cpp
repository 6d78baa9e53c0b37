#include "restore/repair/prediction_kernel.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "restore/repair/prediction_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

LatticeSums lattice_stage_lanes(float reflection, float* forward, float* backward,
                                const float* weights, std::ptrdiff_t count) {
  const hn::CappedTag<float, kSpareLanes> tag;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(tag));
  const auto k = hn::Set(tag, reflection);
  auto cross = hn::Zero(tag);
  auto energy = cross;
  const auto step = [&](std::ptrdiff_t n, const auto& keep) HWY_ATTR {
    const auto f =
        keep(hn::MulAdd(k, hn::LoadU(tag, backward + n + 1), hn::LoadU(tag, forward + n + 1)));
    const auto b = keep(hn::MulAdd(k, hn::LoadU(tag, forward + n), hn::LoadU(tag, backward + n)));
    hn::StoreU(f, tag, forward + n);
    hn::StoreU(b, tag, backward + n);
    const auto weight = hn::LoadU(tag, weights + n);
    cross = hn::MulAdd(weight, f * b, cross);
    energy = hn::MulAdd(weight, hn::MulAdd(f, f, b * b), energy);
  };
  std::ptrdiff_t n = 0;
  for (; n + lanes <= count; n += lanes) step(n, [](auto all) HWY_ATTR { return all; });
  const auto is_left = hn::FirstN(tag, count - n);
  step(n, [=](auto all) HWY_ATTR { return hn::IfThenElseZero(is_left, all); });
  return {sum_of_lanes(tag, cross), sum_of_lanes(tag, energy)};
}

double dot_product_lanes(const double* a, const double* b, std::ptrdiff_t count) {
  const hn::ScalableTag<double> tag;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(tag));
  // Two sums, so that no addition waits for the one before.
  auto even = hn::Zero(tag);
  auto odd = even;
  std::ptrdiff_t n = 0;
  for (; n + 2 * lanes <= count; n += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(tag, a + n), hn::LoadU(tag, b + n), even);
    odd = hn::MulAdd(hn::LoadU(tag, a + n + lanes), hn::LoadU(tag, b + n + lanes), odd);
  }
  double sum = sum_of_lanes(tag, even + odd);
  for (; n < count; ++n) sum += a[n] * b[n];
  return sum;
}

void correlate_lanes(const double* taps, std::ptrdiff_t tap_count, const double* samples,
                     std::ptrdiff_t count, double* result) {
  using Run = VectorRun<hn::CappedTag<double, 8>>;
  if (count < Run::kLength) {
    for (std::ptrdiff_t n = 0; n < count; ++n)
      result[n] = dot_product_lanes(taps, samples + n, tap_count);
    return;
  }
  for (std::ptrdiff_t next = 0; next < count; next += Run::kLength) {
    const std::ptrdiff_t n = std::min(next, count - Run::kLength);  // the last run overlaps
    Run sums = Run::load(samples + n);
    sums.scale(taps[0]);
    for (std::ptrdiff_t k = 1; k < tap_count; ++k) sums.add(taps[k], Run::load(samples + n + k));
    sums.store(result + n);
  }
}

void reflect_lanes(double reflection, std::ptrdiff_t count, double* forward, double* backward) {
  for_each_vector<double>(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto f = hn::LoadU(tag, forward + n);
    const auto b = hn::LoadU(tag, backward + n);
    hn::StoreU(hn::MulAdd(hn::Set(tag, reflection), b, f), tag, forward + n);
    hn::StoreU(hn::MulAdd(hn::Set(tag, reflection), f, b), tag, backward + n);
  });
}

void factor_band_lanes(BandShape shape, double* band) {
  const hn::CappedTag<double, kSpareLanes> tag;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(tag));
  for (std::ptrdiff_t n = 0; n < shape.columns; ++n) {
    double* column = band + n * shape.stride();
    const std::ptrdiff_t rows = std::min(shape.width + 1, shape.columns - n);
    double diagonal = 0;
    for (std::ptrdiff_t row = 0; row < rows; row += lanes) {
      auto rest = hn::LoadU(tag, column + row);
      for (std::ptrdiff_t back = std::min(n, shape.width - row); back > 0; --back) {
        const double* earlier = column - back * shape.stride() + back;  // from row n on
        rest = hn::NegMulAdd(hn::Set(tag, *earlier), hn::LoadU(tag, earlier + row), rest);
      }
      if (row == 0) diagonal = std::sqrt(std::max(hn::GetLane(rest), 1.0));
      hn::StoreU(rest * hn::Set(tag, 1 / diagonal), tag, column + row);
    }
    *column = diagonal;
  }
}

void solve_band_lanes(BandShape shape, const double* band, double* values) {
  const hn::CappedTag<double, kSpareLanes> tag;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(tag));
  for (std::ptrdiff_t n = 0; n < shape.columns; ++n, band += shape.stride()) {
    const auto value = hn::Set(tag, values[n] *= 1 / *band);
    for (std::ptrdiff_t row = 1; row <= shape.width; row += lanes) {
      double* later = values + n + row;
      hn::StoreU(hn::NegMulAdd(value, hn::LoadU(tag, band + row), hn::LoadU(tag, later)), tag,
                 later);
    }
  }
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(lattice_stage_lanes);
HWY_EXPORT(dot_product_lanes);
HWY_EXPORT(correlate_lanes);
HWY_EXPORT(reflect_lanes);
HWY_EXPORT(factor_band_lanes);
HWY_EXPORT(solve_band_lanes);

LatticeSums lattice_stage(float reflection, float* forward, float* backward, const float* weights,
                          std::ptrdiff_t count) {
  return HWY_DYNAMIC_DISPATCH(lattice_stage_lanes)(reflection, forward, backward, weights, count);
}

double dot_product(const double* a, const double* b, std::ptrdiff_t count) {
  return HWY_DYNAMIC_DISPATCH(dot_product_lanes)(a, b, count);
}

void correlate(const double* taps, std::ptrdiff_t tap_count, const double* samples,
               std::ptrdiff_t count, double* result) {
  HWY_DYNAMIC_DISPATCH(correlate_lanes)(taps, tap_count, samples, count, result);
}

void reflect(double reflection, std::ptrdiff_t count, double* forward, double* backward) {
  HWY_DYNAMIC_DISPATCH(reflect_lanes)(reflection, count, forward, backward);
}

void factor_band(BandShape shape, double* band) {
  HWY_DYNAMIC_DISPATCH(factor_band_lanes)(shape, band);
}

void solve_band(BandShape shape, const double* band, double* values) {
  HWY_DYNAMIC_DISPATCH(solve_band_lanes)(shape, band, values);
}

}  // namespace stemfill
#endif
