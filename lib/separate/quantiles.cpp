#include "separate/quantiles.h"

#include <algorithm>
#include <cmath>

namespace stemfill {

float quantile_of(Eigen::ArrayXf values, double share) {
  const auto rank = static_cast<Index>(share * static_cast<double>(values.size()));
  const auto nth = values.begin() + std::min(rank, values.size() - 1);
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

std::optional<float> common_ratio(Eigen::ArrayXf ratios, double share) {
  const Index count = std::max<Index>(std::lround(share * static_cast<double>(ratios.size())), 3);
  if (count > ratios.size()) return std::nullopt;
  std::sort(ratios.begin(), ratios.end());
  ratios += 1e-20F;
  const Index runs = ratios.size() - count + 1;
  Index first = 0;
  if ((ratios.tail(runs) / ratios.head(runs)).minCoeff(&first) > 2) return std::nullopt;
  return ratios[first + count / 2];
}

}  // namespace stemfill
