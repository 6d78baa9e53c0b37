#include "spatial/wiener_kernel.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spatial/wiener_kernel.cpp"
#include <hwy/foreach_target.h>

#include "spatial/hermitian-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

// The powers in some bins as shares of their total, so that no determinant leaves float's range.
template <class Tag>
struct PowerShares {
  HWY_INLINE PowerShares(const WienerFrame& frame, std::ptrdiff_t bin)
      : powers(frame.powers + bin), bins(frame.bins), total(power(0)) {
    for (std::ptrdiff_t source = 1; source < frame.sources; ++source) total = total + power(source);
    scale = hn::Set(Tag(), 1) / total;
  }

  [[nodiscard]] HWY_INLINE hn::Vec<Tag> power(std::ptrdiff_t source) const {
    constexpr float kSilence = 1e-36F;
    return hn::LoadU(Tag(), powers + source * bins) + hn::Set(Tag(), kSilence);
  }
  [[nodiscard]] HWY_INLINE hn::Vec<Tag> of(std::ptrdiff_t source) const {
    return scale * power(source);
  }

  const float* powers;
  std::ptrdiff_t bins;
  hn::Vec<Tag> total;
  hn::Vec<Tag> scale;
};

template <class Tag>
HWY_INLINE void filter_one_channel(Tag tag, const WienerFrame& frame, std::ptrdiff_t bin) {
  const PowerShares<Tag> shares(frame, bin);
  const auto mixture = load_complex(tag, frame.mixture + bin);
  for (std::ptrdiff_t source = 0; source < frame.wanted; ++source) {
    const std::ptrdiff_t at = source * frame.bins + bin;
    store_complex(mixture * shares.of(source), frame.means + at);
    if (frame.variances == nullptr) continue;
    hn::StoreU(shares.of(source) * (shares.total - shares.power(source)), tag,
               frame.variances + at);
  }
}

template <class Tag>
HWY_INLINE void filter_two_channels(Tag tag, const WienerFrame& frame, std::ptrdiff_t bin) {
  const PowerShares<Tag> shares(frame, bin);
  const auto covariance_of = [&](std::ptrdiff_t source) HWY_ATTR {
    return Hermitian<Tag>::load(frame.covariances[source] + bin, frame.bins)
        .times(shares.of(source));
  };
  Hermitian<Tag> sum = covariance_of(0);
  for (std::ptrdiff_t source = 1; source < frame.sources; ++source) {
    sum = sum.plus(covariance_of(source));
  }
  const Hermitian<Tag> inverse = sum.inverse();
  const auto solved = inverse.times({{load_complex(tag, frame.mixture + bin),
                                      load_complex(tag, frame.mixture + frame.bins + bin)}});
  for (std::ptrdiff_t source = 0; source < frame.wanted; ++source) {
    const Hermitian<Tag> own = covariance_of(source);
    const std::ptrdiff_t at = 2 * source * frame.bins + bin;
    const auto [left, right] = own.times(solved);
    store_complex(left, frame.means + at);
    store_complex(right, frame.means + at + frame.bins);
    if (frame.variances == nullptr) continue;
    // S M^-1 (M - S) loses fewer digits than S - S M^-1 S where one source dominates.
    const auto variance_in = [&](int channel) HWY_ATTR {
      const auto column = own.column(channel);
      const auto rest = inverse.times(sum.minus(own).column(channel));
      return shares.total *
             hn::Max(along(column[0], rest[0]) + along(column[1], rest[1]), hn::Zero(tag));
    };
    hn::StoreU(variance_in(0), tag, frame.variances + at);
    hn::StoreU(variance_in(1), tag, frame.variances + at + frame.bins);
  }
}

}  // namespace

void filter_wiener_lanes(const WienerFrame& frame) {
  for_each_vector(frame.bins, [&](auto tag, std::ptrdiff_t bin) HWY_ATTR {
    if (frame.channels == 1) return filter_one_channel(tag, frame, bin);
    filter_two_channels(tag, frame, bin);
  });
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(filter_wiener_lanes);

void filter_wiener_frame(const WienerFrame& frame) {
  HWY_DYNAMIC_DISPATCH(filter_wiener_lanes)(frame);
}

}  // namespace stemfill
#endif
