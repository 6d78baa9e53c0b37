#include "stemfill/restore/complete/complete.h"

#include <algorithm>

#include "core/memory.h"
#include "restore/complete/block_completion.h"
#include "restore/complete/refinement.h"
#include "restore/complete/stft_search.h"
#include "restore/complete/warnings.h"
#include "spectral/blocks.h"

namespace stemfill {
namespace {

AudioSources all_sources(const CompleteInputs& inputs) {
  AudioSources sources = inputs.stems;
  if (inputs.mixture != nullptr) sources.push_back(inputs.mixture);
  return sources;
}

std::optional<StftSettings> identify_stft(const CompleteInputs& inputs, const AudioShape& shape,
                                          const StftOptions& known, const GivenMasks* given,
                                          const Progress& progress) {
  // A long recording gets a few chances, in case a part of it was edited after it was cut.
  constexpr Index kRegions = 3;
  const Index length = kWindowsToSearch * std::max(kLargestSizeToSearch, known.size.value_or(0));
  for (const Contest& contest :
       find_contests(inputs, shape, length, kRegions, progress.part(0, 0.5))) {
    if (given != nullptr) return given->identify(contest);
    const StemExcerpt excerpt =
        StemBlock(inputs, contest.start, contest.length).excerpt(contest.stem, contest.channel);
    if (auto found = find_stft(excerpt, known, progress.part(0.5, 1))) return found;
  }
  return std::nullopt;
}

BlockPlan plan_blocks(const AudioShape& shape, const StftSettings& stft, Index stems) {
  constexpr double kBytesPerBin = 100;
  // A block is longer only where these would leave it too few windows.
  constexpr Index kBinsPerBlock = 3200000;
  constexpr Index kSamplesPerBlock = 4000000;
  const Index margin = round_up(2 * stft.size, stft.hop);
  const Index overlap = 3 * margin;
  const Index bins_per_frame = stft.bins() * stems * std::min<Index>(shape.channels, 2);
  const Index longest =
      std::min(std::max(kBinsPerBlock / bins_per_frame * stft.hop, 6 * overlap),
               std::max(kSamplesPerBlock / (stems * shape.channels), 3 * overlap));
  BlockPlan plan{shape, cross_faded_blocks(shape.length, longest, margin, stft.hop)};
  const Index block_length = plan.blocks.front().read.size();
  plan.bytes_per_block =
      kBytesPerBin * static_cast<double>(stft.frames(block_length) * bins_per_frame);
  if (plan.bytes_per_block > available_memory()) {
    throw Error(
        "{} stems at a {} need about {:.0f} MB, more than there is; complete one stem at a time, "
        "with the mixture",
        stems, stft.describe(), plan.bytes_per_block / kMegabyte);
  }
  // In many channels the samples take more than the bins of the pair being solved.
  constexpr double kBytesPerSample = 24;
  plan.bytes_per_block =
      std::max(plan.bytes_per_block,
               kBytesPerSample * static_cast<double>(block_length * stems * shape.channels));
  return plan;
}

}  // namespace

AudioShape completed_shape(const CompleteInputs& inputs) {
  require_range("the number of stems", static_cast<double>(inputs.stems.size()), 1, kMaxStems);
  return common_shape(all_sources(inputs), kMaxWindowSize);
}

CompleteSummary complete(const CompleteInputs& inputs, const CompleteOptions& options,
                         const AudioSinks& sinks, const Progress& progress) {
  constexpr double kSearchShare = 0.05;
  options.validate();
  const AudioShape shape = completed_shape(inputs);
  const Index count = std::ssize(inputs.stems);
  if (std::ssize(sinks) != count) throw UsageError("each stem needs one sink");
  if (count == 1 && inputs.mixture == nullptr && inputs.masks.empty()) {
    throw UsageError(
        "{} is alone, and does not show where its holes are; give the other stems too, or the "
        "mixture, or its mask",
        inputs.stems.front()->name());
  }
  const bool adds_up = options.add_up && inputs.mixture != nullptr;
  if (options.add_up && count == 1) {
    throw UsageError("`add_up` would turn a lone stem into its mixture; give the other stems too");
  }
  std::optional<GivenMasks> masks;
  if (!inputs.masks.empty()) masks.emplace(inputs, shape, options.stft);
  const GivenMasks* given = masks ? &*masks : nullptr;

  CompleteSummary summary;
  summary.holes.resize(count);
  summary.stft = identify_stft(inputs, shape, options.stft, given, progress.part(0, kSearchShare));
  common_shape(all_sources(inputs), summary.stft ? summary.stft->size : kLargestSizeToSearch);
  if (!summary.stft) {
    const Progress rest = progress.part(kSearchShare, 1);
    StemSurvey survey = survey_stems(inputs.stems, inputs.mixture, shape, rest.part(0, 0.1));
    // The papers' methods fill holes and do nothing else.
    if (options.keep_soft || options.method) survey.is_separated.assign(count, false);
    refine_stems(inputs.stems, inputs.mixture, shape, survey, options.add_up, sinks,
                 rest.part(0.1, 1));
    if (!survey.is_clean() || adds_up) summary.unchanged = 0;
    explain_unchanged(inputs, summary);
    return summary;
  }

  const BlockPlan plan = plan_blocks(shape, *summary.stft, std::ssize(all_sources(inputs)));
  const BlockCompletion blank(options, *summary.stft, shape.rate, given, count);
  BlockCompletion completion = blank;
  const auto complete_block = [&](Index index, const Progress& own) -> BlockResult {
    const Interval read = plan.blocks[index].read;
    StemBlock block(inputs, read.start, read.size());
    BlockCompletion part = blank;
    part.run(block, own);
    if (adds_up) add_up(std::span(block.stems).first(count), block.mixture, shape.rate);
    return {std::move(block.stems), [&completion, part] { completion.add(part); }};
  };
  run_blocks(plan, complete_block, sinks, progress.part(kSearchShare, 1));
  completion.summarise(summary);
  explain_unchanged(inputs, summary);
  return summary;
}

}  // namespace stemfill
