#include "restore/complete/stem_block.h"

#include <algorithm>
#include <cmath>

#include "stemfill/core/parallel.h"

namespace stemfill {

StemBlock::StemBlock(const CompleteInputs& inputs, Interval span)
    : start(span.start), stems(inputs.stems.size()) {
  parallel_for(std::ssize(stems),
               [&](Index n) { stems[n] = inputs.stems[n]->read(start, span.size()); });
  mixture = stems.front();
  for (std::size_t n = 1; n < stems.size(); ++n) mixture += stems[n];
  if (inputs.mixture != nullptr) {
    // A rest this far down is the rounding of the files' samples, not a sound.
    constexpr double kNegligible = 1e-6;
    const Samples sum = std::exchange(mixture, inputs.mixture->read(start, span.size()));
    if (stems.size() == 1 || (mixture - sum).square().sum() > kNegligible * sum.square().sum()) {
      stems.emplace_back(mixture - sum);
    }
  }
  level = Level::of(mixture);
}

void StemBlock::remove_levels(const std::vector<MaskLevels>& levels) {
  for (std::size_t n = 0; n < std::min(levels.size(), stems.size() - 1); ++n) {
    if (levels[n] == MaskLevels()) continue;
    stems.back() += stems[n];
    stems[n] = (stems[n] - levels[n].low * mixture) / (levels[n].high - levels[n].low);
    stems.back() -= stems[n];
  }
}

std::vector<Contest> find_contests(const CompleteInputs& inputs, const AudioShape& shape,
                                   Index length, Index regions, const Progress& progress) {
  constexpr Index kStep = 1 << 14;
  const Index count = std::ssize(inputs.stems);
  const bool is_lone = count == 1 && inputs.mixture == nullptr;
  const Index steps = ceil_div(shape.length, kStep);
  Eigen::ArrayXXd weaker(count * shape.channels, steps);
  parallel_for(steps, [&](Index step) {
    const StemBlock block(inputs, {step * kStep, (step + 1) * kStep});
    for (Index row = 0; row < weaker.rows(); ++row) {
      const auto own = block.stems[row % count].col(row / count);
      const double rest = (block.mixture.col(row / count) - own).square().sum();
      weaker(row, step) = std::sqrt(std::min(own.square().sum(), is_lone ? HUGE_VAL : rest));
    }
    progress(step, steps);
  });

  const Index span = std::min(steps, ceil_div(length, kStep));
  const Index starts = steps - span + 1;
  std::vector<Contest> contests(std::clamp<Index>(starts / span, 1, regions));
  for (Index step = 0; step < starts; ++step) {
    Index row = 0;
    const double strength = weaker.middleCols(step, span).rowwise().sum().maxCoeff(&row);
    Contest& best = contests[step * std::ssize(contests) / starts];
    if (strength <= best.strength) continue;
    best = {{step * kStep, std::min((step + span) * kStep, shape.length)},
            row % count,
            row / count,
            strength};
  }
  std::erase_if(contests, [](const Contest& contest) { return contest.strength == 0; });
  std::ranges::stable_sort(contests, std::greater(), &Contest::strength);
  return contests;
}

}  // namespace stemfill
