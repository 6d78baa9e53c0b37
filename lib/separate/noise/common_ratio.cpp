#include "separate/noise/common_ratio.h"

#include <algorithm>
#include <cmath>

namespace stemfill {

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
