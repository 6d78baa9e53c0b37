#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

inline Index samples_in(double seconds, int rate) { return std::llround(seconds * rate); }

/// The samples from `start` up to, but not including, `end`.
struct Interval {
  Index start = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - start; }
  [[nodiscard]] bool empty() const { return end <= start; }
  [[nodiscard]] Interval widened(Index margin) const { return {start - margin, end + margin}; }
  [[nodiscard]] Interval shifted(Index by) const { return {start + by, end + by}; }
  /// The part that is also in `other`.
  [[nodiscard]] Interval within(Interval other) const {
    const Index first = std::max(start, other.start);
    return {first, std::max(first, std::min(end, other.end))};
  }
  /// The shortest interval that covers both.
  [[nodiscard]] Interval joined(Interval other) const {
    return {std::min(start, other.start), std::max(end, other.end)};
  }
  [[nodiscard]] bool overlaps(Interval other) const { return !within(other).empty(); }
  /// These elements of `array`.
  template <class Array>
  [[nodiscard]] auto of(Array& array) const {
    return array.segment(start, size());
  }
  auto operator<=>(const Interval&) const = default;
};

using Intervals = std::vector<Interval>;

/// Sorted, with those that are at most `slack` apart joined.
inline Intervals merged(Intervals intervals, Index slack = 0) {
  std::ranges::sort(intervals);
  Intervals result;
  for (const Interval& next : intervals) {
    if (result.empty() || next.start > result.back().end + slack) result.push_back(next);
    result.back() = result.back().joined(next);
  }
  return result;
}

/// Those of `intervals` that overlap `range`. Their starts are sorted, and so are their ends.
inline std::span<const Interval> overlapping(const Intervals& intervals, Interval range) {
  const auto first = std::ranges::upper_bound(intervals, range.start, {}, &Interval::end);
  return {first, std::ranges::lower_bound(first, intervals.end(), range.end, {}, &Interval::start)};
}

/// What the sorted, disjoint `intervals` leave of `range`.
inline Intervals outside(const Intervals& intervals, Interval range) {
  Intervals result;
  for (const Interval& hole : overlapping(intervals, range)) {
    if (hole.start > range.start) result.push_back({range.start, hole.start});
    range.start = hole.end;
  }
  if (!range.empty()) result.push_back(range);
  return result;
}

/// The `index`th of `count` nearly equal parts of `whole`.
inline Interval part_of(Interval whole, Index index, Index count) {
  return Interval{whole.size() * index / count, whole.size() * (index + 1) / count}.shifted(
      whole.start);
}

}  // namespace stemfill
