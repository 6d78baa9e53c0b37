#include "restore/repair/detection.h"

#include <limits>

#include "io/excerpt_source.h"
#include "restore/repair/clicks.h"
#include "restore/repair/clipping.h"
#include "restore/repair/dropouts.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

/// What starts in one chunk.
struct Findings {
  std::vector<std::vector<Flat>> flats;  ///< for each channel
  Faults clicks;
};

/// Also fills in the peaks of the chunk's blocks.
Findings search_chunk(Survey& survey, Index chunk, bool finds_clicks) {
  constexpr Index kMarginBlocks = 2;  // enough for the longest dropout and the sound after it
  const AudioShape shape = survey.source.shape();
  const Interval own = survey.blocks_of(chunk);
  const Interval blocks = own.widened(kMarginBlocks).within({0, survey.blocks()});
  const Index start = survey.samples_of(blocks).start;
  const Samples samples = survey.read(blocks);
  const auto keep_own = [&](auto found) {
    for (auto& each : found) each.span = each.span.shifted(start);
    std::erase_if(found, [&](const auto& each) {
      return !survey.samples_of(own).overlaps({each.span.start, each.span.start + 1});
    });
    return found;
  };

  Findings findings;
  SideChain side_chain(samples);
  for (Index channel = 0; channel < shape.channels; ++channel) {
    const WaveformView waveform = samples.col(channel);
    std::vector<BlockPeak> peaks;
    double finest_step = std::numeric_limits<double>::max();
    for (Index block = blocks.start; block < blocks.end; ++block) {
      const auto part = survey.samples_of({block, block + 1}).shifted(-start).of(waveform);
      const Extremes extremes = find_extremes(part.data(), part.size());
      finest_step = std::min(finest_step, extremes.finest_step);
      for (const double sign : {1, -1}) peaks.push_back(score_peak(part, extremes, sign));
    }
    std::copy_n(peaks.begin() + Survey::kPeaksPerBlock * (own.start - blocks.start),
                Survey::kPeaksPerBlock * own.size(),
                survey.peaks[channel].begin() + Survey::kPeaksPerBlock * own.start);
    findings.flats.push_back(keep_own(
        find_flats(samples, channel, side_chain, shape.rate, confirm_rails(peaks), finest_step)));
    if (!finds_clicks) continue;
    for (Fault& click : keep_own(find_clicks(waveform, shape.rate))) {
      if (shape.channels > 1) click.channel = channel;
      findings.clicks.push_back(std::move(click));
    }
  }
  return findings;
}

}  // namespace

Faults detect_damage(const AudioSource& source, const DetectionOptions& options,
                     const Progress& progress) {
  Survey survey(source);
  std::vector<Findings> found(survey.chunks());
  Tally tally(progress, 2 * survey.chunks());
  parallel_for(survey.chunks(), [&](Index chunk) {
    found[chunk] = search_chunk(survey, chunk, options.finds_clicks);
    tally.add();
  });

  Faults faults = find_clipping(survey, options, tally);
  std::vector<std::vector<Flat>> flats(source.shape().channels);
  for (Findings& chunk : found) {
    std::ranges::move(chunk.clicks, std::back_inserter(faults));
    for (std::size_t channel = 0; channel < flats.size(); ++channel) {
      std::ranges::copy(chunk.flats[channel], std::back_inserter(flats[channel]));
    }
  }
  std::ranges::move(find_dropouts(source, flats), std::back_inserter(faults));
  return faults;
}

Faults detect_marked_clipping(const AudioSource& source, Index channel, Interval span) {
  const ExcerptSource excerpt(source, span, {channel, channel + 1}, source.name());
  Faults faults = detect_damage(excerpt, {.assumes_clipping = true});
  std::erase_if(faults, [](const Fault& fault) { return fault.kind != Damage::kClipping; });
  for (Fault& fault : faults) {
    fault.channel = channel;
    fault.span = fault.span.shifted(span.start);
    for (ClippedPassage& passage : fault.passages) passage.span = passage.span.shifted(span.start);
  }
  return faults;
}

}  // namespace stemfill
