// Vectors of bins whose real and imaginary parts lie apart, as in a BinGroup. Highway includes this
// file once per vector target, hence the toggled guard.

#if defined(STEMFILL_SPECTRAL_BIN_GROUP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef STEMFILL_SPECTRAL_BIN_GROUP_INL_H
#undef STEMFILL_SPECTRAL_BIN_GROUP_INL_H
#else
#define STEMFILL_SPECTRAL_BIN_GROUP_INL_H
#endif

#include "core/vector-inl.h"
#include "spectral/negacyclic_kernel.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

using BinTag = hn::CappedTag<double, BinGroup::kSize>;
using Bins = ComplexVec<BinTag>;
constexpr BinTag kBinTag;
constexpr Index kBinLanes = hn::MaxLanes(kBinTag);

HWY_INLINE Bins load_bins(const double* real, const double* imag, Index at) {
  return {hn::LoadU(kBinTag, real + at), hn::LoadU(kBinTag, imag + at)};
}

HWY_INLINE void store_bins(Bins bins, double* real, double* imag, Index at) {
  hn::StoreU(bins.real, kBinTag, real + at);
  hn::StoreU(bins.imag, kBinTag, imag + at);
}

HWY_INLINE Bins load_bins(const BinGroup& group, Index lane) {
  return load_bins(group.real, group.imag, lane);
}

HWY_INLINE void store_bins(Bins bins, BinGroup& group, Index lane) {
  store_bins(bins, group.real, group.imag, lane);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
