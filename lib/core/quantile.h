#pragma once

#include <algorithm>

#include "stemfill/core/array.h"

namespace stemfill {

/// The value that this share of `values`, which must not be empty, lies below.
template <class Values>
auto quantile_of(const Values& values, double share) {
  Eigen::ArrayX<typename Values::Scalar> ordered = values;
  const auto rank = static_cast<Index>(share * static_cast<double>(ordered.size()));
  const auto nth = ordered.begin() + std::min(rank, ordered.size() - 1);
  std::nth_element(ordered.begin(), nth, ordered.end());
  return *nth;
}

}  // namespace stemfill
