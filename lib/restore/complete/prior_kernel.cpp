#include "restore/complete/prior_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "restore/complete/prior_kernel.cpp"
#include <hwy/foreach_target.h>

#include "spatial/hermitian-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

// The algebra of some bins of one channel, and below that of two.
template <class Tag>
struct OneChannel {
  using Vector = ComplexVec<Tag>;
  struct Matrix {
    hn::Vec<Tag> value;
    [[nodiscard]] HWY_INLINE Matrix plus(Matrix other) const { return {value + other.value}; }
    [[nodiscard]] HWY_INLINE Matrix inverse() const { return {hn::Set(Tag(), 1) / value}; }
    [[nodiscard]] HWY_INLINE Vector times(Vector vector) const { return vector * value; }
  };

  [[nodiscard]] HWY_INLINE Matrix covariance(std::ptrdiff_t stem) const {
    return {hn::LoadU(Tag(), frame.powers + stem * frame.bins + bin)};
  }
  [[nodiscard]] HWY_INLINE Vector load(std::ptrdiff_t stem) const {
    return load_complex(Tag(), frame.values[stem] + bin);
  }
  [[nodiscard]] HWY_INLINE Vector load(const std::complex<float>* mixture) const {
    return load_complex(Tag(), mixture + bin);
  }
  HWY_INLINE void store(std::ptrdiff_t stem, Vector value) const {
    store_complex(value, frame.values[stem] + bin);
  }

  const PriorFrame& frame;
  std::ptrdiff_t bin;
};

template <class Tag>
struct TwoChannels {
  using Vector = ChannelPair<Tag>;

  [[nodiscard]] HWY_INLINE Hermitian<Tag> covariance(std::ptrdiff_t stem) const {
    return Hermitian<Tag>::load(frame.covariances[stem] + bin, frame.bins)
        .times(hn::LoadU(Tag(), frame.powers + stem * frame.bins + bin));
  }
  [[nodiscard]] HWY_INLINE Vector load(std::ptrdiff_t stem) const {
    return {load_complex(Tag(), frame.values[2 * stem] + bin),
            load_complex(Tag(), frame.values[2 * stem + 1] + bin)};
  }
  [[nodiscard]] HWY_INLINE Vector load(const std::complex<float>* mixture) const {
    return {load_complex(Tag(), mixture + bin), load_complex(Tag(), mixture + frame.bins + bin)};
  }
  HWY_INLINE void store(std::ptrdiff_t stem, const Vector& value) const {
    store_complex(value[0], frame.values[2 * stem] + bin);
    store_complex(value[1], frame.values[2 * stem + 1] + bin);
  }

  const PriorFrame& frame;
  std::ptrdiff_t bin;
};

template <class Bins>
HWY_INLINE void precision_in(const Bins& bins, const std::complex<float>* mixture) {
  const std::ptrdiff_t last = bins.frame.stems - 1;
  auto excess = bins.load(std::ptrdiff_t{0});  // minus the last stem
  for (std::ptrdiff_t stem = 1; stem < last; ++stem) excess = excess + bins.load(stem);
  if (mixture != nullptr) excess = excess - bins.load(mixture);
  const auto common = bins.covariance(last).inverse().times(excess);
  for (std::ptrdiff_t stem = 0; stem < last; ++stem) {
    bins.store(stem, bins.covariance(stem).inverse().times(bins.load(stem)) + common);
  }
}

// The form g_j - M^-1 sum S_i g_i would cancel where stem j dominates. With two stems it is the
// product M^-1 S_J g_1, which does not.
template <class Bins>
HWY_INLINE void covariance_in(const Bins& bins) {
  const std::ptrdiff_t last = bins.frame.stems - 1;
  const auto first = bins.covariance(0);
  const auto gradient = bins.load(std::ptrdiff_t{0});
  auto total = first.plus(bins.covariance(last));
  if (last == 1) {
    return bins.store(0, first.times(total.inverse().times(bins.covariance(1).times(gradient))));
  }
  auto sum = first.times(gradient);
  for (std::ptrdiff_t stem = 1; stem < last; ++stem) {
    const auto own = bins.covariance(stem);
    total = total.plus(own);
    sum = sum + own.times(bins.load(stem));
  }
  const auto common = total.inverse().times(sum);
  for (std::ptrdiff_t stem = 0; stem < last; ++stem) {
    bins.store(stem, bins.covariance(stem).times(bins.load(stem) - common));
  }
}

}  // namespace

void prior_precision_lanes(const PriorFrame& given, const std::complex<float>* mixture) {
  for_each_vector(given.bins, [frame = given, mixture](auto tag, std::ptrdiff_t bin) HWY_ATTR {
    if (frame.channels == 1) return precision_in(OneChannel<decltype(tag)>{frame, bin}, mixture);
    precision_in(TwoChannels<decltype(tag)>{frame, bin}, mixture);
  });
}

void prior_covariance_lanes(const PriorFrame& given) {
  for_each_vector(given.bins, [frame = given](auto tag, std::ptrdiff_t bin) HWY_ATTR {
    if (frame.channels == 1) return covariance_in(OneChannel<decltype(tag)>{frame, bin});
    covariance_in(TwoChannels<decltype(tag)>{frame, bin});
  });
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(prior_precision_lanes);
HWY_EXPORT(prior_covariance_lanes);

void apply_prior_precision(const PriorFrame& frame, const std::complex<float>* mixture) {
  HWY_DYNAMIC_DISPATCH(prior_precision_lanes)(frame, mixture);
}

void apply_prior_covariance(const PriorFrame& frame) {
  HWY_DYNAMIC_DISPATCH(prior_covariance_lanes)(frame);
}

}  // namespace stemfill
#endif
