#include "separate/noise/filter_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "separate/noise/filter_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

template <class Tag>
HWY_INLINE hn::Vec<Tag> variance_at(Tag tag, const FrameNoise& noise, Index bin) {
  const auto before = hn::LoadU(tag, noise.before + bin);
  return hn::MulAdd(hn::Set(tag, noise.weight), hn::LoadU(tag, noise.after + bin) - before, before);
}

void ratios_to_noise_lanes(FrameNoise noise, const std::complex<float>* values, float* ratios,
                           float* roots) {
  for_each_vector(noise.bins, [=](auto tag, Index bin) HWY_ATTR {
    const auto value = load_complex(tag, values + bin);
    const auto ratio = along(value, value) / variance_at(tag, noise, bin);
    hn::StoreU(ratio, tag, ratios + bin);
    hn::StoreU(hn::Sqrt(ratio + hn::Set(tag, 1e-6F)), tag, roots + bin);
  });
}

void prior_snr_lanes(const float* ratios, const float* roots, Index bins, float scale, float floor,
                     float* snr) {
  for_each_vector(bins, [=](auto tag, Index bin) HWY_ATTR {
    const auto least = hn::Set(tag, floor);
    const auto root = hn::LoadU(tag, roots + bin);
    const auto product = (hn::LoadU(tag, ratios + bin) + least) * hn::MulAdd(root, root, least);
    hn::StoreU(hn::Set(tag, scale) * hn::Sqrt(product), tag, snr + bin);
  });
}

float estimate_noise_lanes(FrameNoise noise, const std::complex<float>* noisy, const float* snr,
                           std::complex<float>* out) {
  const hn::ScalableTag<float> whole;
  auto sums = hn::Zero(whole);
  float rest = 0;
  for_each_vector(noise.bins, [&](auto tag, Index bin) HWY_ATTR {
    const auto xi = hn::LoadU(tag, snr + bin);
    const auto share = hn::Set(tag, 1) / (hn::Set(tag, 1) + xi);
    store_complex(load_complex(tag, noisy + bin) * share, out + bin);
    const auto variance = xi * share * variance_at(tag, noise, bin);
    if constexpr (hn::MaxLanes(decltype(tag)()) == 1) {
      rest += hn::GetLane(variance);
    } else {
      sums += variance;
    }
  });
  return (sum_of_lanes(whole, sums) + rest) / static_cast<float>(noise.bins);
}

void subtract_mean_lanes(const float* noisy, NoiseEstimate a, NoiseEstimate b, Index count,
                         float* wanted) {
  for_each_vector(count, [=](auto tag, Index n) HWY_ATTR {
    const auto at = [&](const float* values) HWY_ATTR { return hn::LoadU(tag, values + n); };
    const auto first = at(a.sums) / at(a.coverage);
    const auto second = at(b.sums) / at(b.coverage);
    const auto ratio = at(b.variance) / at(a.variance);
    const auto square = ratio * ratio;
    const auto mean = first + (second - first) / hn::MulAdd(square, square, hn::Set(tag, 1));
    hn::StoreU(at(noisy) - mean, tag, wanted + n);
  });
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(ratios_to_noise_lanes);
HWY_EXPORT(prior_snr_lanes);
HWY_EXPORT(estimate_noise_lanes);
HWY_EXPORT(subtract_mean_lanes);

void ratios_to_noise(const FrameNoise& noise, const std::complex<float>* values, float* ratios,
                     float* roots) {
  HWY_DYNAMIC_DISPATCH(ratios_to_noise_lanes)(noise, values, ratios, roots);
}

void prior_snr_from(const float* ratios, const float* roots, std::ptrdiff_t bins, float scale,
                    float floor, float* snr) {
  HWY_DYNAMIC_DISPATCH(prior_snr_lanes)(ratios, roots, bins, scale, floor, snr);
}

float estimate_noise(const FrameNoise& noise, const std::complex<float>* noisy, const float* snr,
                     std::complex<float>* out) {
  return HWY_DYNAMIC_DISPATCH(estimate_noise_lanes)(noise, noisy, snr, out);
}

void subtract_mean(const float* noisy, const NoiseEstimate& a, const NoiseEstimate& b,
                   std::ptrdiff_t count, float* wanted) {
  HWY_DYNAMIC_DISPATCH(subtract_mean_lanes)(noisy, a, b, count, wanted);
}

}  // namespace stemfill
#endif
