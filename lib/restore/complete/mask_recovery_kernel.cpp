#include "restore/complete/mask_recovery_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "restore/complete/mask_recovery_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

void advance_recovery_lanes(const RecoveryBins& bins, const RecoveryStep& how) {
  for_each_vector(bins.count, [run = bins, step = how](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto one = hn::Set(tag, 1);
    const auto half = hn::Set(tag, 0.5F);
    const auto x = load_complex(tag, run.mixture + n);
    const auto wanted = load_complex(tag, run.masked + n) + load_complex(tag, run.bins + n);
    const auto gain = along(wanted, x) / (along(x, x) + hn::Set(tag, 1e-20F));
    auto masked = wanted;
    if (!step.is_free && step.is_last) {
      masked = x * hn::IfThenElseZero(gain > half, one);
    } else if (!step.is_free) {
      const auto sharpened = hn::MulAdd(gain - half, hn::Set(tag, step.sharpness), half);
      masked = x * hn::Min(hn::Max(sharpened, hn::Zero(tag)), one);
    }
    if (step.is_last) hn::StoreU(gain, tag, run.gains + n);
    store_complex(masked, run.masked + n);
    store_complex(step.is_last ? masked : masked + masked - wanted, run.bins + n);
  });
}

float shared_energy_lanes(const std::complex<float>* mixture, const std::complex<float>* stem,
                          std::ptrdiff_t count) {
  float sum = 0;
  for_each_vector(count, [&](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto own = load_complex(tag, stem + n);
    const auto rest = load_complex(tag, mixture + n) - own;
    sum += sum_of_lanes(tag, hn::Min(along(own, own), along(rest, rest)));
  });
  return sum;
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(advance_recovery_lanes);
HWY_EXPORT(shared_energy_lanes);

void advance_recovery(const RecoveryBins& run, const RecoveryStep& step) {
  HWY_DYNAMIC_DISPATCH(advance_recovery_lanes)(run, step);
}

float shared_energy(const std::complex<float>* mixture, const std::complex<float>* stem,
                    std::ptrdiff_t count) {
  return HWY_DYNAMIC_DISPATCH(shared_energy_lanes)(mixture, stem, count);
}

}  // namespace stemfill
#endif
