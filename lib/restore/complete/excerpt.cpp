#include "restore/complete/excerpt.h"

#include <algorithm>

namespace stemfill {

StemExcerpt StemExcerpt::most_contested(Index length) const {
  length = std::min(length, stem.size());
  const Index step = std::max<Index>(length / 16, 1);
  Eigen::ArrayXf weaker(stem.size() / step);
  for (Index n = 0; n < weaker.size(); ++n) {
    const auto own = stem.segment(n * step, step);
    weaker[n] = std::sqrt(
        std::min(own.square().sum(), (mixture.segment(n * step, step) - own).square().sum()));
  }
  // The frames near an excerpt's ends tell nothing, so only its middle counts.
  const Index edge = length / step / 5;
  const auto middle = [&](Index first) {
    return weaker.segment(first + edge, length / step - 2 * edge).sum();
  };
  Index best = 0;
  for (Index n = 1; n * step + length <= stem.size(); ++n) {
    if (middle(n) > middle(best)) best = n;
  }
  return {stem.segment(best * step, length), mixture.segment(best * step, length),
          start + best * step};
}

StftSettings StemExcerpt::aligned_to_clicks(const StftSettings& grid) const {
  // The fifth difference silences all but the top of the spectrum, where a jump stands out. It is
  // largest when the jump comes just before sample kJump of its six.
  constexpr Index kOrder = 5;
  constexpr Index kJump = 3;
  const Index count = stem.size() - kOrder;
  if (count < grid.hop) return grid;
  const auto roughness = [&](const Signal& x) -> Signal {
    const auto at = [&](Index lag) { return x.segment(lag, count); };
    return (at(5) - at(0) - 5 * (at(4) - at(1)) + 10 * (at(3) - at(2))).abs();
  };
  // The stem and the rest jump together, and their mixture does not.
  const Signal jumps = roughness(stem) + roughness(mixture - stem) - roughness(mixture);
  Index phase = 0;
  Eigen::Map<const Grid>(jumps.data(), grid.hop, count / grid.hop)
      .max(0)
      .sqrt()
      .rowwise()
      .sum()
      .maxCoeff(&phase);
  return grid.shifted(start + phase + kJump + grid.size / 2 - grid.offset);
}

}  // namespace stemfill
