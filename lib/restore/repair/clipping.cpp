#include "restore/repair/clipping.h"

#include <map>

#include "core/indices.h"
#include "restore/repair/blur.h"
#include "restore/repair/ceiling.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

/// A rail is judged on this many blocks.
constexpr Index kJudgedBlocks = 32;
/// Clipping that resumes within this time is listed as one fault.
constexpr double kPassageSeconds = 0.5;

/// Levels that differ by this share are the same: 8 bits reach -128 and 127.
constexpr double kMirrored = 0.01;

/// The rails of one channel that had one verdict, sorted.
struct RailSet {
  Index channel = 0;
  Damage kind = Damage::kClipping;
  std::vector<Rail> rails{};
};

/// The samples of `block` that are on `rail`. The block starts at sample `start`.
ClippedPassage passage_on(const Rail& rail, const WaveformView& block, Index start) {
  ClippedPassage passage{{}, rail};
  for (Index n = start; n < start + block.size(); ++n) {
    if (rail.holds(block[n - start])) {
      passage.span = {passage.samples++ == 0 ? n : passage.span.start, n + 1};
    }
  }
  return passage;
}

/// For each channel, the samples of the blocks in which it peaks highest.
std::vector<std::vector<Waveform>> loudest_blocks(const Survey& survey) {
  std::map<Index, std::vector<Index>> channels_by_block;
  for (Index channel = 0; channel < std::ssize(survey.peaks); ++channel) {
    const Waveform heights = Waveform::NullaryExpr(survey.blocks(), [&](Index block) {
      const auto peaks = survey.peaks_of(channel, {block, block + 1});
      return std::max(peaks.front().level, -peaks.back().level);
    });
    std::vector<Index> blocks = sorting_indices(heights, std::greater());
    blocks.resize(std::min(survey.blocks(), kJudgedBlocks));
    for (const Index block : blocks) channels_by_block[block].push_back(channel);
  }
  std::vector<std::vector<Waveform>> loud(survey.peaks.size());
  for (const auto& [block, channels] : channels_by_block) {
    const Samples samples = survey.read({block, block + 1});
    for (const Index channel : channels) loud[channel].emplace_back(samples.col(channel));
  }
  return loud;
}

/// A rail and its mirror image are judged together, on blocks that peak there. A rail may come
/// more than once.
std::vector<JudgedRail> find_exact_rails(const Survey& survey, Index channel) {
  const std::vector<BlockPeak>& peaks = survey.peaks[channel];
  const std::vector<Rail> rails = confirm_rails(peaks);
  std::map<double, std::vector<Index>> peaks_by_height;
  double top = 0;
  for (Index n = 0; n < std::ssize(peaks); ++n) {
    top = std::max(top, std::abs(peaks[n].level));
    if (rail_at(rails, peaks[n].level) != nullptr)
      peaks_by_height[std::abs(peaks[n].level)].push_back(n);
  }
  std::vector<JudgedRail> judged;
  for (auto next = peaks_by_height.begin(); next != peaks_by_height.end();) {
    const double height = next->first;
    std::vector<Index> group;
    for (; next != peaks_by_height.end() && next->first <= (1 + kMirrored) * height; ++next) {
      group.insert(group.end(), next->second.begin(), next->second.end());
    }
    std::vector<Waveform> excerpts;
    for (Index n = 0; n < std::ssize(group); n += ceil_div(std::ssize(group), kJudgedBlocks)) {
      const Index block = group[n] / Survey::kPeaksPerBlock;
      const double level = peaks[group[n]].level;
      const Rail& rail = *rail_at(rails, level);
      const Waveform samples = survey.read({block, block + 1}).col(channel);
      excerpts.emplace_back(
          (samples >= rail.low && samples <= rail.high).select(1.0, samples / level));
    }
    if (const auto kind = judge_rail(excerpts, height / top)) {
      for (const Index n : group) judged.push_back({*rail_at(rails, peaks[n].level), *kind});
    }
  }
  return judged;
}

/// A channel's lowest or highest value, as a rail.
struct Summit {
  Rail rail;
  bool is_held = false;  ///< several samples are on it
};

/// The lower summit, then the upper, of those that there are. `loud` is from loudest_blocks().
std::vector<Summit> summits_of(const std::vector<BlockPeak>& peaks,
                               const std::vector<Waveform>& loud) {
  constexpr Index kSeveral = 3;  // two may straddle a crest
  const std::vector<Rail> rails = confirm_rails(peaks);
  std::vector<Summit> summits;
  for (const double sign : {-1, 1}) {
    const auto peak = std::ranges::max_element(
        peaks, {}, [&](const BlockPeak& each) { return sign * each.level; });
    if (peak == peaks.end() || sign * peak->level <= 0) continue;
    const Rail* known = rail_at(rails, peak->level);
    const Rail rail = known != nullptr ? *known : Rail{peak->level, peak->level};
    Index held = 0;
    for (const Waveform& block : loud) held += passage_on(rail, block, 0).samples;
    summits.push_back({rail, held >= kSeveral});
  }
  return summits;
}

/// The rails at a `level` that the user gave. They are blurred only if samples scatter beyond it.
std::vector<Rail> given_rails(const std::vector<Summit>& summits, const std::vector<Waveform>& loud,
                              double level) {
  std::vector<Rail> rails = blurred_rails_at(loud, level);
  for (const Summit& summit : summits) {
    Rail& rail = summit.rail.is_upper() ? rails.back() : rails.front();
    const double beyond = std::abs(summit.rail.edge()) - level;
    const double blur = level - std::abs(rail.edge());
    if (summit.is_held && std::abs(beyond) <= blur) {
      rail = summit.rail;
    } else if (beyond <= 0) {
      // Integers stop one step short of full scale.
      const double edge = std::copysign(level, rail.edge());
      rail = -beyond <= kMirrored * level ? summit.rail : Rail{edge, edge};
    }
  }
  return rails;
}

/// The summits that are held, and their mirror images.
std::vector<Rail> held_rails(const std::vector<Summit>& summits) {
  std::vector<Rail> rails;
  for (const Summit& summit : summits) {
    const auto vouches = [&](const Summit& other) {
      return other.is_held &&
             std::abs(std::abs(summit.rail.edge() / other.rail.edge()) - 1) <= kMirrored;
    };
    if (std::ranges::any_of(summits, vouches)) rails.push_back(summit.rail);
  }
  return rails;
}

/// The blurred rails come first.
std::vector<JudgedRail> rails_of(const Survey& survey, Index channel,
                                 const std::vector<Waveform>& loud,
                                 const DetectionOptions& options) {
  std::vector<JudgedRail> judged;
  const auto trust = [&](const std::vector<Rail>& rails) {
    for (const Rail& rail : rails) judged.push_back({rail, Damage::kClipping});
  };
  if (options.clip_level) {
    trust(given_rails(summits_of(survey.peaks[channel], loud), loud, *options.clip_level));
  } else {
    judged = find_blurred_rails(loud);
  }
  std::ranges::copy(find_exact_rails(survey, channel), std::back_inserter(judged));
  if (options.assumes_clipping) {
    for (JudgedRail& each : judged) each.kind = Damage::kClipping;
    if (judged.empty()) trust(held_rails(summits_of(survey.peaks[channel], loud)));
    if (judged.empty()) trust(assumed_rails(loud));
  }
  return judged;
}

/// Sorts `judged` into those that are `sure` and `doubtful`. A rail gives way to an earlier one
/// that it overlaps, and to a sure one.
void sort_by_verdict(const std::vector<JudgedRail>& judged, RailSet& sure, RailSet& doubtful) {
  const auto add = [&](const Rail& rail, std::vector<Rail>& rails) {
    const auto is_taken = [&](const std::vector<Rail>& others) {
      const auto next = std::ranges::lower_bound(others, rail.low, {}, &Rail::high);
      return next != others.end() && next->low <= rail.high;
    };
    if (!is_taken(sure.rails) && !is_taken(doubtful.rails))
      rails.insert(std::ranges::upper_bound(rails, rail), rail);
  };
  for (RailSet* set : {&sure, &doubtful}) {
    for (const auto& [rail, kind] : judged) {
      if (kind == set->kind) add(rail, set->rails);
    }
  }
}

/// The `rails` that `block` may touch: those that it or a neighbour peaks at. A neighbour's counts
/// because a change of gain or a stray click can lift a block's peak above its rail.
std::vector<Rail> rails_near(const Survey& survey, Index channel, Index block,
                             const std::vector<Rail>& rails) {
  std::vector<Rail> near;
  for (const BlockPeak& peak : survey.peaks_of(channel, {block - 1, block + 2})) {
    const Rail* rail = rail_at(rails, peak.level);
    if (rail != nullptr && std::ranges::find(near, *rail) == near.end()) near.push_back(*rail);
  }
  return near;
}

/// Adds `next` to `faults`, as part of the last one if that is near.
void append_clipping(const Fault& next, int rate, Faults& faults) {
  const Interval near = next.span.widened(samples_in(kPassageSeconds, rate));
  if (faults.empty() || !faults.back().span.overlaps(near)) {
    return faults.push_back(next);
  }
  Fault& last = faults.back();
  last.span = last.span.joined(next.span);
  for (const ClippedPassage& passage : next.passages) {
    const auto same = std::ranges::find_if(last.passages, [&](const ClippedPassage& earlier) {
      return earlier.rail == passage.rail && earlier.span.overlaps(near);
    });
    if (same == last.passages.end()) {
      last.passages.push_back(passage);
    } else {
      *same = {same->span.joined(passage.span), same->rail, same->samples + passage.samples};
    }
  }
}

/// For each of `sets`, the clipping on its rails in `blocks`.
std::vector<Faults> locate_clipping(const Survey& survey, Interval blocks,
                                    const std::vector<RailSet>& sets) {
  std::vector<Faults> faults(sets.size());
  for (Index block = blocks.start; block < blocks.end; ++block) {
    Samples samples;
    for (std::size_t n = 0; n < sets.size(); ++n) {
      const auto& [channel, kind, rails] = sets[n];
      for (const Rail& rail : rails_near(survey, channel, block, rails)) {
        if (samples.size() == 0) samples = survey.read({block, block + 1});
        const auto passage = passage_on(rail, samples.col(channel), block * survey.block_size);
        if (passage.samples == 0) continue;
        append_clipping({kind, passage.span, channel, {}, {passage}}, survey.source.shape().rate,
                        faults[n]);
      }
    }
  }
  return faults;
}

}  // namespace

Faults find_clipping(const Survey& survey, const DetectionOptions& options, Tally& tally) {
  const AudioShape shape = survey.source.shape();
  const auto loud = loudest_blocks(survey);
  std::vector<RailSet> sets(2 * shape.channels);
  parallel_for(shape.channels, [&](Index channel) {
    RailSet& sure = sets[2 * channel] = {channel, Damage::kClipping};
    RailSet& doubtful = sets[2 * channel + 1] = {channel, Damage::kPossibleClipping};
    sort_by_verdict(rails_of(survey, channel, loud[channel], options), sure, doubtful);
  });
  std::vector<std::vector<Faults>> found(survey.chunks());
  parallel_for(survey.chunks(), [&](Index chunk) {
    found[chunk] = locate_clipping(survey, survey.blocks_of(chunk), sets);
    tally.add();
  });

  Faults faults;
  for (std::size_t n = 0; n < sets.size(); ++n) {
    Faults joined;
    for (const auto& chunk : found) {
      for (const Fault& fault : chunk[n]) append_clipping(fault, shape.rate, joined);
    }
    std::ranges::move(joined, std::back_inserter(faults));
  }
  return faults;
}

}  // namespace stemfill
