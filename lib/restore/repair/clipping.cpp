#include "restore/repair/clipping.h"

#include <map>
#include <numeric>

#include "restore/repair/blur.h"
#include "restore/repair/ceiling.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

/// A rail is judged on this many blocks.
constexpr Index kJudgedBlocks = 32;
/// Clipping that resumes within this time is listed as one fault.
constexpr double kPassageSeconds = 0.5;

/// The samples of `block` that are on `rail`. The block starts at sample `start`.
std::optional<Fault> clipping_on(const Rail& rail, const WaveformView& block, Index start,
                                 Index channel) {
  ClippedPassage passage{{}, rail};
  for (Index n = start; n < start + block.size(); ++n) {
    if (rail.holds(block[n - start])) {
      passage.span = {passage.samples++ == 0 ? n : passage.span.start, n + 1};
    }
  }
  if (passage.samples == 0) return std::nullopt;
  return Fault{Damage::kClipping, passage.span, channel, {}, {passage}};
}

/// For each channel, the samples of the blocks in which it peaks highest.
std::vector<std::vector<Waveform>> loudest_blocks(const Survey& survey) {
  std::map<Index, std::vector<Index>> channels_by_block;
  for (Index channel = 0; channel < std::ssize(survey.peaks); ++channel) {
    std::vector<Index> blocks(survey.blocks());
    std::iota(blocks.begin(), blocks.end(), 0);
    std::ranges::stable_sort(blocks, std::greater(), [&](Index block) {
      const auto peaks = survey.peaks_of(channel, {block, block + 1});
      return std::max(peaks.front().level, -peaks.back().level);
    });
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

/// Those of a channel's exact `rails` that the sound was cut off at. A rail and its mirror image
/// are judged together, on blocks that peak there.
std::vector<Rail> hard_rails(const Survey& survey, Index channel, const std::vector<Rail>& rails) {
  constexpr double kMirrored = 0.01;  // 8 bits reach -128 and 127
  const std::vector<BlockPeak>& peaks = survey.peaks[channel];
  std::map<double, std::vector<Index>> peaks_by_height;
  double top = 0;
  for (Index n = 0; n < std::ssize(peaks); ++n) {
    top = std::max(top, std::abs(peaks[n].level));
    if (rail_at(rails, peaks[n].level) != nullptr)
      peaks_by_height[std::abs(peaks[n].level)].push_back(n);
  }
  std::vector<Rail> hard;
  for (auto next = peaks_by_height.begin(); next != peaks_by_height.end();) {
    const double height = next->first;
    std::vector<Index> group;
    for (; next != peaks_by_height.end() && next->first <= (1 + kMirrored) * height; ++next) {
      group.insert(group.end(), next->second.begin(), next->second.end());
    }
    std::vector<Waveform> excerpts;
    for (Index n = 0; n < std::ssize(group); n += ceil_div(std::ssize(group), kJudgedBlocks)) {
      const Index block = group[n] / Survey::kPeaksPerBlock;
      excerpts.emplace_back(survey.read({block, block + 1}).col(channel) / peaks[group[n]].level);
    }
    if (!is_cut_off(excerpts, (1 + kMirrored) * height / top)) continue;
    for (const Index n : group) hard.push_back({peaks[n].level, peaks[n].level});
  }
  std::ranges::sort(hard);
  hard.erase(std::ranges::unique(hard).begin(), hard.end());
  return hard;
}

/// A channel's rails, sorted. A blurred one stands in place of the exact ones that it covers.
std::vector<Rail> rails_of(const Survey& survey, Index channel, const std::vector<Waveform>& loud,
                           const DetectionOptions& options) {
  std::vector<Rail> rails = confirm_rails(survey.peaks[channel]);
  std::vector<Rail> blurred =
      options.clip_level ? blurred_rails_at(loud, *options.clip_level) : find_blurred_rails(loud);
  if (!options.assumes_clipping) {
    rails = hard_rails(survey, channel, rails);
  } else if (rails.empty() && blurred.empty()) {
    blurred = assumed_rails(loud);
  }
  std::erase_if(rails, [&](const Rail& rail) { return rail_at(blurred, rail.edge()) != nullptr; });
  rails.insert(rails.end(), blurred.begin(), blurred.end());
  std::ranges::sort(rails);
  return rails;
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
  if (faults.empty() || faults.back().channel != next.channel ||
      !faults.back().span.overlaps(near)) {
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

/// For each channel, the clipping on its `rails` in `blocks`.
std::vector<Faults> locate_clipping(const Survey& survey, Interval blocks,
                                    const std::vector<std::vector<Rail>>& rails) {
  std::vector<Faults> faults(rails.size());
  for (Index block = blocks.start; block < blocks.end; ++block) {
    Samples samples;
    for (Index channel = 0; channel < std::ssize(rails); ++channel) {
      for (const Rail& rail : rails_near(survey, channel, block, rails[channel])) {
        if (samples.size() == 0) samples = survey.read({block, block + 1});
        if (const auto fault =
                clipping_on(rail, samples.col(channel), block * survey.block_size, channel)) {
          append_clipping(*fault, survey.source.shape().rate, faults[channel]);
        }
      }
    }
  }
  return faults;
}

}  // namespace

Faults find_clipping(const Survey& survey, const DetectionOptions& options, Tally& tally) {
  const AudioShape shape = survey.source.shape();
  const auto loud = loudest_blocks(survey);
  std::vector<std::vector<Rail>> rails(shape.channels);
  parallel_for(shape.channels, [&](Index channel) {
    rails[channel] = rails_of(survey, channel, loud[channel], options);
  });
  std::vector<std::vector<Faults>> found(survey.chunks());
  parallel_for(survey.chunks(), [&](Index chunk) {
    found[chunk] = locate_clipping(survey, survey.blocks_of(chunk), rails);
    tally.add();
  });

  Faults faults;
  for (Index channel = 0; channel < shape.channels; ++channel) {
    for (const auto& chunk : found) {
      for (const Fault& fault : chunk[channel]) append_clipping(fault, shape.rate, faults);
    }
  }
  return faults;
}

}  // namespace stemfill
