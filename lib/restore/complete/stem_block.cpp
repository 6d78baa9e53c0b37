#include "restore/complete/stem_block.h"

#include <algorithm>
#include <cmath>

#include "restore/complete/stem_samples.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// The amplitude of the weaker of a stem and the rest, for each stem and channel, in short steps.
class Overlaps {
 public:
  // A contest is `length` samples long.
  Overlaps(const CompleteInputs& inputs, const AudioShape& shape, Index length,
           const Progress& progress)
      : stems_(std::ssize(inputs.stems)),
        end_(shape.length),
        weaker_(stems_ * shape.channels, ceil_div(end_, kStep)),
        span_(std::min(weaker_.cols(), ceil_div(length, kStep))) {
    parallel_for(weaker_.cols(), [&](Index step) {
      const StemBlock block(inputs, {step * kStep, (step + 1) * kStep});
      for (Index row = 0; row < weaker_.rows(); ++row) {
        const auto own = block.stems[row % stems_].col(row / stems_);
        const double rest = (block.mixture.col(row / stems_) - own).square().sum();
        weaker_(row, step) =
            std::sqrt(std::min(own.square().sum(), inputs.is_lone() ? HUGE_VAL : rest));
      }
      progress(step, weaker_.cols());
    });
  }

  // Both in steps.
  [[nodiscard]] Index span() const { return span_; }
  [[nodiscard]] Index starts() const { return weaker_.cols() - span_ + 1; }

  // Each possible contest challenges the one at `place_of(its start, its stem)`.
  void keep_best(std::vector<Contest>& contests, const auto& place_of) const {
    for (Index start = 0; start < starts(); ++start) {
      const Interval span = Interval{start * kStep, (start + span_) * kStep}.within({0, end_});
      const Eigen::ArrayXd strengths = weaker_.middleCols(start, span_).rowwise().sum();
      for (Index row = 0; row < strengths.size(); ++row) {
        Contest& best = contests[place_of(start, row % stems_)];
        if (strengths[row] > best.strength)
          best = {span, row % stems_, row / stems_, strengths[row]};
      }
    }
  }

 private:
  static constexpr Index kStep = 1 << 14;

  Index stems_;
  Index end_;
  Eigen::ArrayXXd weaker_;
  Index span_;
};

}  // namespace

StemBlock::StemBlock(const CompleteInputs& inputs, Interval span)
    : start(span.start), stems(read_each(inputs.stems, span)), mixture(sum_of(stems)) {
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
  const Overlaps overlaps(inputs, shape, length, progress);
  const Index starts = overlaps.starts();
  std::vector<Contest> contests(std::clamp<Index>(starts / overlaps.span(), 1, regions));
  overlaps.keep_best(contests,
                     [&](Index start, Index) { return start * std::ssize(contests) / starts; });
  std::erase_if(contests, [](const Contest& contest) { return contest.strength == 0; });
  std::ranges::stable_sort(contests, std::greater(), &Contest::strength);
  return contests;
}

std::vector<Contest> find_own_contests(const CompleteInputs& inputs, const AudioShape& shape,
                                       Index length) {
  std::vector<Contest> contests(inputs.stems.size());
  Overlaps(inputs, shape, length, {}).keep_best(contests, [](Index, Index stem) { return stem; });
  return contests;
}

}  // namespace stemfill
