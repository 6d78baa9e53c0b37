#include "score/energies_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "score/energies_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

/// A sum of products that is kept in a vector.
template <class Tag>
class ProductSum {
 public:
  HWY_INLINE ProductSum() : lanes_(hn::Zero(Tag())) {}
  HWY_INLINE void add(hn::Vec<Tag> a, hn::Vec<Tag> b) { lanes_ = hn::MulAdd(a, b, lanes_); }
  HWY_INLINE void add_square(hn::Vec<Tag> a) { add(a, a); }
  [[nodiscard]] HWY_INLINE double total() const { return sum_of_lanes(Tag(), lanes_); }

 private:
  hn::Vec<Tag> lanes_;
};

template <class Tag>
void add_plain_sums(Tag d, const EnergyTerms& terms, std::size_t begin, std::size_t end,
                    Energies& sums) {
  ProductSum<Tag> reference;
  ProductSum<Tag> estimate;
  ProductSum<Tag> overlap;
  ProductSum<Tag> error;
  ProductSum<Tag> error_overlap;
  for (std::size_t n = begin; n < end; n += hn::Lanes(d)) {
    const auto s = hn::LoadU(d, terms.reference + n);
    const auto e = hn::LoadU(d, terms.estimate + n);
    reference.add_square(s);
    estimate.add_square(e);
    overlap.add(s, e);
    error.add_square(hn::Sub(e, s));
    error_overlap.add(s, hn::Sub(e, s));
  }
  sums.reference += reference.total();
  sums.estimate += estimate.total();
  sums.overlap += overlap.total();
  sums.error += error.total();
  sums.error_overlap += error_overlap.total();
}

template <class Tag>
void add_projected_sums(Tag d, const EnergyTerms& terms, std::size_t begin, std::size_t end,
                        Energies& sums) {
  ProductSum<Tag> target;
  ProductSum<Tag> explained;
  ProductSum<Tag> spatial;
  ProductSum<Tag> distortion;
  ProductSum<Tag> interference;
  ProductSum<Tag> artifacts;
  for (std::size_t n = begin; n < end; n += hn::Lanes(d)) {
    const auto e = hn::LoadU(d, terms.estimate + n);
    const auto own = hn::LoadU(d, terms.target + n);
    const auto all = hn::LoadU(d, terms.explained + n);
    target.add_square(own);
    explained.add_square(all);
    spatial.add_square(hn::Sub(own, hn::LoadU(d, terms.reference + n)));
    distortion.add_square(hn::Sub(e, own));
    interference.add_square(hn::Sub(all, own));
    artifacts.add_square(hn::Sub(e, all));
  }
  sums.target += target.total();
  sums.explained += explained.total();
  sums.spatial += spatial.total();
  sums.distortion += distortion.total();
  sums.interference += interference.total();
  sums.artifacts += artifacts.total();
}

void add_all_sums(const EnergyTerms& terms, Energies& sums) {
  const hn::ScalableTag<double> wide;
  const hn::CappedTag<double, 1> single;
  const auto count = static_cast<std::size_t>(terms.count);
  const std::size_t whole = count - count % hn::Lanes(wide);
  add_plain_sums(wide, terms, 0, whole, sums);
  add_plain_sums(single, terms, whole, count, sums);
  if (terms.target == nullptr) return;
  add_projected_sums(wide, terms, 0, whole, sums);
  add_projected_sums(single, terms, whole, count, sums);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(add_all_sums);

void add_energies(const EnergyTerms& terms, Energies& sums) {
  HWY_DYNAMIC_DISPATCH(add_all_sums)(terms, sums);
}

}  // namespace stemfill
#endif
