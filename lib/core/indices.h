#pragma once

// Lists of indices, with which Eigen picks rows, columns or elements.

#include <algorithm>
#include <numeric>
#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// 0, 1 ... count - 1.
inline std::vector<Index> indices_below(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// Those of them for which `holds(index)` is true.
std::vector<Index> indices_where(Index count, const auto& holds) {
  std::vector<Index> indices;
  for (Index index = 0; index < count; ++index) {
    if (holds(index)) indices.push_back(index);
  }
  return indices;
}

/// Where a vector of flags, such as `values > 0`, is true.
std::vector<Index> indices_where(const auto& flags) { return indices_where(flags.size(), flags); }

/// The indices that sort `values`. Equal ones keep their order.
template <class Order = std::less<>>
std::vector<Index> sorting_indices(const auto& values, Order order = {}) {
  std::vector<Index> indices = indices_below(std::ssize(values));
  std::ranges::stable_sort(indices, order, [&](Index index) { return values[index]; });
  return indices;
}

/// Every `step`th column, from the first.
template <class Array>
auto every_nth_column(const Array& array, Index step) {
  return array(Eigen::indexing::all, Eigen::seq(0, Eigen::indexing::last, step)).eval();
}

}  // namespace stemfill
