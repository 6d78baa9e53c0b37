#include "restore/complete/evidence_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "restore/complete/evidence_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

// The normal density over its integral up to z, with `outliers` added to the integral. The tail is
// Borjesson and Sundberg's approximation, good to 0.3%.
template <class Tag>
HWY_INLINE hn::Vec<Tag> inverse_mills_ratio(Tag tag, hn::Vec<Tag> z, float outliers) {
  const auto density = hn::Set(tag, 0.39894F) * hn::Exp(tag, hn::Set(tag, -0.5F) * z * z);
  const auto tail = density / (hn::Set(tag, 0.661F) * hn::Abs(z) +
                               hn::Set(tag, 0.339F) * hn::Sqrt(z * z + hn::Set(tag, 5.51F)));
  const auto integral = hn::IfThenElse(z > hn::Zero(tag), hn::Set(tag, 1) - tail, tail);
  return density / (integral + hn::Set(tag, outliers));
}

void update_evidence_lanes(const EvidenceBins& run, const Tuning& given, float redundancy,
                           float step) {
  for_each_vector(run.count, [=, bins = run, tuning = given](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto at = [&](const float* values) HWY_ATTR { return hn::LoadU(tag, values + n); };
    const auto all = [&](float value) HWY_ATTR { return hn::Set(tag, value); };
    const auto stiffness = at(bins.stiffness);
    const auto pull = at(bins.pull);

    // The cavity: what the prior and the neighbours say, without this bin's own factor.
    const auto cavity_precision =
        at(bins.precision) + all(tuning.neighbour_trust * (redundancy - 1)) /
                                 (at(bins.neighbours) * at(bins.neighbours));
    const auto cavity_variance = all(1) / cavity_precision;
    const auto cavity = at(bins.along) + all(tuning.feedback) *
                                             (stiffness * at(bins.along) - pull) /
                                             (cavity_precision + all(0.1F) * stiffness);

    // Its moments once the wrong side of a soft threshold is cut off.
    const auto side = at(bins.mask) * all(2) - all(1);
    const auto part = all(0.5F) * cavity_variance;
    const auto inverse_spread = all(1) / hn::Sqrt(part + at(bins.softness));
    const auto margin = side * (cavity - at(bins.threshold)) * inverse_spread;
    const auto z = hn::Min(hn::Max(margin, all(-8)), all(8));
    const auto mills = inverse_mills_ratio(tag, z, tuning.outliers);
    const auto shift = side * part * inverse_spread * mills;
    const auto loss = part * inverse_spread * inverse_spread * hn::Max(mills * (mills + z), all(0));
    const auto kept = hn::Max(all(1) - loss, all(0.02F));

    const auto new_stiffness = (all(1) / kept - all(1)) * cavity_precision;
    const auto new_pull =
        all(tuning.push) * shift * cavity_precision + new_stiffness * (cavity + shift);
    hn::StoreU(stiffness + all(step) * (new_stiffness - stiffness), tag, bins.stiffness + n);
    hn::StoreU(pull + all(step) * (new_pull - pull), tag, bins.pull + n);
    hn::StoreU(part * (all(1) + kept), tag, bins.variance + n);
  });
}

void apply_precision_lanes(const float* precision, const float* stiffness,
                           const std::complex<float>* phase, std::ptrdiff_t count,
                           std::complex<float>* bins) {
  for_each_vector(count, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto value = load_complex(tag, bins + n);
    const auto unit = load_complex(tag, phase + n);
    store_complex(value * hn::LoadU(tag, precision + n) +
                      unit * (hn::LoadU(tag, stiffness + n) * along(value, unit)),
                  bins + n);
  });
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(update_evidence_lanes);
HWY_EXPORT(apply_precision_lanes);

void update_evidence(const EvidenceBins& bins, const Tuning& tuning, float redundancy, float step) {
  HWY_DYNAMIC_DISPATCH(update_evidence_lanes)(bins, tuning, redundancy, step);
}

void apply_precision(const float* precision, const float* stiffness,
                     const std::complex<float>* phase, std::ptrdiff_t count,
                     std::complex<float>* bins) {
  HWY_DYNAMIC_DISPATCH(apply_precision_lanes)(precision, stiffness, phase, count, bins);
}

}  // namespace stemfill
#endif
