#include "restore/complete/strangers.h"

#include "core/indices.h"
#include "restore/complete/hypothesis.h"
#include "restore/complete/stft_probe.h"
#include "restore/complete/stft_search.h"

namespace stemfill {
namespace {

// By how many dB the misfit of another stem falls without the one that `contest` is about, in the
// passage where that one overlaps the others most.
double relief_without(const CompleteInputs& inputs, const Contest& contest,
                      const std::optional<MaskCut>& cut) {
  const StemBlock block(inputs, contest.span);
  const StemExcerpt own =
      block.excerpt(contest.stem, contest.channel)
          .most_contested(kWindowsToSearch * (cut ? cut->stft.size : kLargestSizeToSearch));
  const auto beside = [&](Index n) -> StemExcerpt {
    return {block.stem_signal(n, contest.channel).segment(own.start - block.start, own.stem.size()),
            own.mixture - own.stem, own.start};
  };
  const auto overlap = [&](Index n) {
    const StemExcerpt other = beside(n);
    return std::min(other.stem.square().sum(), (other.mixture - other.stem).square().sum());
  };
  std::vector<Index> others = indices_below(std::ssize(block.stems));
  std::erase(others, contest.stem);
  const StemExcerpt witness = beside(std::ranges::max(others, {}, overlap));
  const auto misfit = [&](const StemExcerpt& excerpt) {
    if (!cut) return nearest_misfit(excerpt);
    const StftProbe probe(excerpt, cut->stft);
    return std::max(probe.misfit(cut->stft, recovery_steps(cut->stft)).decibels(), kExactMisfit);
  };
  return misfit({witness.stem, own.mixture, own.start}) - misfit(witness);
}

}  // namespace

std::vector<Index> find_strangers(const AudioSources& placed, const AudioShape& shape,
                                  const std::optional<MaskCut>& cut,
                                  const std::vector<bool>& suspects) {
  constexpr Index kMostSuspects = 8;
  constexpr std::size_t kMostStrangers = 3;
  std::vector<Index> strangers;
  const Index count = std::ranges::count(suspects, true);
  if (count == 0 || count > kMostSuspects) return strangers;
  StemViews views;
  CompleteInputs left = views.resampled({placed, nullptr, {}}, cut ? cut->rate : shape.rate);
  const AudioShape as_cut = completed_shape(left);
  std::vector<Index> places = indices_below(std::ssize(placed));
  while (places.size() > 2 && strangers.size() < kMostStrangers) {
    std::optional<Index> worst;
    double most = kClearlyNearer;
    for (const Contest& contest :
         find_own_contests(left, as_cut, contest_length(cut ? cut->stft.size : 0))) {
      if (!suspects[places[contest.stem]] || contest.strength == 0) continue;
      if (const double relief = relief_without(left, contest, cut); relief > most)
        std::tie(most, worst) = std::pair(relief, contest.stem);
    }
    if (!worst) break;
    strangers.push_back(places[*worst]);
    places.erase(places.begin() + *worst);
    left.stems.erase(left.stems.begin() + *worst);
  }
  return strangers;
}

bool is_mixture_stranger(const CompleteInputs& placed, const AudioShape& shape,
                         const Contest& contest) {
  constexpr double kFarNearer = 6;  // dB: any stems come somewhat nearer against their own sum
  const auto misfit = [&](const CompleteInputs& inputs) {
    Hypothesis own{&inputs, shape, contest, Placements(inputs.stems.size())};
    own.guess_levels();
    return nearest_misfit(own.excerpt_at(shape.rate));
  };
  return misfit(placed) - misfit({placed.stems, nullptr, {}}) > kFarNearer;
}

}  // namespace stemfill
