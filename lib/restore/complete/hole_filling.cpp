#include "restore/complete/hole_filling.h"

#include <algorithm>
#include <numeric>

#include "core/memory.h"
#include "io/resampled_source.h"
#include "restore/complete/residual_shares.h"
#include "restore/complete/silence.h"
#include "restore/complete/stem_samples.h"

namespace stemfill {
namespace {

// Blocks begin on the frame grid or, if the stems were resampled, where the two rates' samples
// meet.
BlockPlan plan_blocks(const AudioShape& shape, const MaskCut& cut, Index stems) {
  constexpr double kBytesAtMost = 198 * kMegabyte;  // so that each thread can have a block
  constexpr double kMarginSeconds = 0.15;           // for the priors' windows
  // For each sample of a stem: in a channel that is being solved, in its bins, and in any channel.
  constexpr double kSolvingBytes = 50;
  constexpr double kBinBytes = 20;
  constexpr double kSampleBytes = 26;
  const auto pair = static_cast<double>(std::min<Index>(shape.channels, 2));
  const double bytes_per_sample =
      static_cast<double>(stems) *
      (pair * (kSolvingBytes + kBinBytes * cut.stft.redundancy() / 2) * cut.rate / shape.rate +
       kSampleBytes * static_cast<double>(shape.channels));
  const Index step =
      cut.rate == shape.rate ? cut.stft.hop : shape.rate / std::gcd(shape.rate, cut.rate);
  const Index margin = round_up(
      std::max(2 * cut.stft.size * shape.rate / cut.rate, samples_in(kMarginSeconds, shape.rate)),
      step);
  // A block is longer only where it would be mostly margin.
  const Index longest = std::max(static_cast<Index>(kBytesAtMost / bytes_per_sample), 9 * margin);
  BlockPlan plan{shape, cross_faded_blocks(shape.length, longest, margin, step)};
  plan.bytes_per_block = bytes_per_sample * static_cast<double>(plan.blocks.front().read.size());
  if (plan.bytes_per_block > available_memory()) {
    throw Error(
        "{} stems at a {} need about {:.0f} MB, more than there is; complete one stem at a time, "
        "with the mixture",
        stems, cut.stft.describe(), plan.bytes_per_block / kMegabyte);
  }
  return plan;
}

}  // namespace

CompletionCounts fill_holes(const CompleteInputs& inputs, const AudioShape& shape,
                            const MaskCut& cut, const CompleteOptions& options,
                            const AudioSinks& sinks, const Progress& progress) {
  const Index count = std::ssize(inputs.stems);
  const BlockPlan plan = plan_blocks(shape, cut, count + (inputs.mixture != nullptr ? 1 : 0));
  StemViews views;
  const CompleteInputs as_cut = views.resampled(inputs, cut.rate);
  CompletionCounts counts{.holes = Eigen::ArrayXd::Zero(count)};
  const auto fill_block = [&](Index index, const Progress& own) -> BlockResult {
    const Interval read = plan.blocks[index].read;
    const Interval span{read.start * cut.rate / shape.rate,
                        ceil_div(read.end * cut.rate, shape.rate)};
    BlockCompletion done = complete_block(StemBlock(as_cut, span), count, cut, options, own);
    if (cut.rate != shape.rate) {
      for (Samples& correction : done.corrections) {
        const MemorySource at_cut_rate(std::move(correction), cut.rate);
        correction = ResampledSource(at_cut_rate, shape.rate).read(0, read.size());
      }
    }
    std::vector<Samples> stems = read_each(inputs.stems, read);
    keep_silence(stems, done.corrections, shape.rate);
    for (Index n = 0; n < count; ++n) stems[n] += done.corrections[n];
    if (options.add_up) {
      add_up(stems, inputs.mixture->read(read.start, read.size()), shape.rate);
    }
    return {std::move(stems), [&counts, more = done.counts] { counts.add(more); }};
  };
  run_blocks(plan, fill_block, sinks, progress);
  return counts;
}

}  // namespace stemfill
