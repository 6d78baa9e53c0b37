#include "restore/repair/scan_kernel.h"

#include <algorithm>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "restore/repair/scan_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {

Extremes find_extremes_lanes(const double* samples, std::ptrdiff_t count) {
  constexpr double kNone = std::numeric_limits<double>::max();
  const hn::ScalableTag<double> tag;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(tag));
  const auto none = hn::Set(tag, kNone);
  auto lowest = hn::Set(tag, samples[0]);
  auto highest = lowest;
  auto finest = none;
  std::ptrdiff_t n = 1;
  for (; n + lanes <= count; n += lanes) {
    const auto here = hn::LoadU(tag, samples + n);
    const auto before = hn::LoadU(tag, samples + n - 1);
    lowest = hn::Min(lowest, here);
    highest = hn::Max(highest, here);
    finest = hn::Min(finest, hn::IfThenElse(here == before, none, hn::Abs(here - before)));
  }
  Extremes found{hn::GetLane(hn::MinOfLanes(tag, lowest)),
                 hn::GetLane(hn::MaxOfLanes(tag, highest)),
                 hn::GetLane(hn::MinOfLanes(tag, finest))};
  for (; n < count; ++n) {
    const double step = std::abs(samples[n] - samples[n - 1]);
    found = {std::min(found.lowest, samples[n]), std::max(found.highest, samples[n]),
             std::min(found.finest_step, step > 0 ? step : kNone)};
  }
  return found;
}

/// The first index below `end` whose lane of `matches(tag, index)` is true.
template <class Matches>
HWY_INLINE std::ptrdiff_t find_first(std::ptrdiff_t n, std::ptrdiff_t end, const Matches& matches) {
  const hn::ScalableTag<double> whole;
  const hn::CappedTag<double, 1> single;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(whole));
  while (n + lanes <= end && hn::AllFalse(whole, matches(whole, n))) n += lanes;
  while (n < end && hn::AllFalse(single, matches(single, n))) ++n;
  return n;
}

std::ptrdiff_t find_flat_lanes(const double* samples, std::ptrdiff_t start, std::ptrdiff_t end) {
  const std::ptrdiff_t found = find_first(start, end - 2, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto here = hn::LoadU(tag, samples + n);
    return hn::And(here == hn::LoadU(tag, samples + n + 1),
                   here == hn::LoadU(tag, samples + n + 2));
  });
  return found < end - 2 ? found : end;
}

std::ptrdiff_t find_reaching_lanes(const double* samples, std::ptrdiff_t start, std::ptrdiff_t end,
                                   double sign, double threshold) {
  return find_first(start, end, [=](auto tag, std::ptrdiff_t n) HWY_ATTR {
    return hn::LoadU(tag, samples + n) * hn::Set(tag, sign) >= hn::Set(tag, threshold);
  });
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(find_extremes_lanes);
HWY_EXPORT(find_flat_lanes);
HWY_EXPORT(find_reaching_lanes);

Extremes find_extremes(const double* samples, std::ptrdiff_t count) {
  return HWY_DYNAMIC_DISPATCH(find_extremes_lanes)(samples, count);
}

std::ptrdiff_t find_flat(const double* samples, std::ptrdiff_t start, std::ptrdiff_t end) {
  return HWY_DYNAMIC_DISPATCH(find_flat_lanes)(samples, start, end);
}

std::ptrdiff_t find_reaching(const double* samples, std::ptrdiff_t start, std::ptrdiff_t end,
                             double sign, double threshold) {
  return HWY_DYNAMIC_DISPATCH(find_reaching_lanes)(samples, start, end, sign, threshold);
}

}  // namespace stemfill
#endif
