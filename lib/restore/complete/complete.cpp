#include "stemfill/restore/complete/complete.h"

#include <algorithm>

#include "core/memory.h"
#include "restore/complete/block_completion.h"
#include "restore/complete/stft_search.h"
#include "restore/complete/thesis_fill.h"
#include "stemfill/core/parallel.h"
#include "stemfill/restore/ideal_masking.h"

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

// Blocks of equal length on the frame grid. Neighbours overlap: each drops its outermost `margin`
// samples, where frames were cut, and the two cross-fade over the `fade` between.
struct BlockPlan {
  BlockPlan(const AudioShape& shape, const StftSettings& stft, Index stems)
      : margin(round_up(2 * stft.size, stft.hop)), fade(margin) {
    const Index frames = kBinsPerBlock / (stft.bins() * stems * std::min<Index>(shape.channels, 2));
    const Index longest =
        std::min(std::max(frames * stft.hop, 6 * overlap()),
                 std::max(kSamplesPerBlock / (stems * shape.channels), 3 * overlap()));
    count = std::max<Index>(ceil_div(shape.length - overlap(), longest - overlap()), 1);
    stride = round_up(ceil_div(std::max<Index>(shape.length - overlap(), 1), count), stft.hop);
    count = std::max<Index>(ceil_div(shape.length - overlap(), stride), 1);

    const Index bins = stft.frames(std::min(stride + overlap(), shape.length)) * stft.bins();
    const double bytes =
        kBytesPerBin * static_cast<double>(bins * stems * std::min<Index>(shape.channels, 2));
    if (bytes > available_memory()) {
      throw Error(
          "{} stems at a {} need about {:.0f} MB, more than there is; complete one stem at a time, "
          "with the mixture",
          stems, stft.describe(), bytes / kMegabyte);
    }
  }

  [[nodiscard]] Index overlap() const { return 2 * margin + fade; }

  static constexpr double kBytesPerBin = 100;
  // A block is longer only where these would leave it too few windows.
  static constexpr Index kBinsPerBlock = 3200000;
  static constexpr Index kSamplesPerBlock = 4000000;

  Index margin;
  Index fade;
  Index count;
  Index stride;
};

// Writes one stem's blocks, cross-fading each into the last.
class BlockJoiner {
 public:
  BlockJoiner(AudioSink& sink, const BlockPlan& plan) : sink_(sink), plan_(plan) {}

  void add(Samples& block, bool is_last) {
    const Index first = tail_.size() > 0 ? plan_.margin : 0;
    if (first > 0) {
      auto head = block.middleRows(first, plan_.fade);
      head = tail_ + (head - tail_).colwise() * Eigen::ArrayXd::LinSpaced(plan_.fade, 0, 1);
    }
    const Index end = is_last ? block.rows() : plan_.stride + plan_.margin;
    sink_.write(block.middleRows(first, end - first));
    if (!is_last) tail_ = block.middleRows(end, plan_.fade);
  }

 private:
  AudioSink& sink_;
  const BlockPlan& plan_;
  Samples tail_;
};

}  // namespace

void CompleteOptions::validate() const {
  thesis_nmf(*this).validate();
  if (doubt) require_range("doubt", *doubt, 0, 1);
  if (method && doubt) throw UsageError("doubt goes with the default method only");
  require_use_for_nu(degrees_of_freedom, method);
  if (!method && (penalty || tolerance || restarts)) {
    throw UsageError("penalty, tolerance and restarts go with a method, such as l1");
  }
  if (stft.size || stft.hop) {
    StftOptions whole = stft;
    if (!whole.size && *stft.hop > 0 && *stft.hop < kSmallestSizeToSearch / kMaxRedundancy) {
      throw UsageError("a hop of {} needs the window size too", *stft.hop);
    }
    if (!whole.size) whole.size = std::clamp(*stft.hop, kMinWindowSize / 2, kMaxWindowSize / 2) * 2;
    std::ignore = whole.over({.window = Window::kHamming});
  }
}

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
  std::optional<GivenMasks> masks;
  if (!inputs.masks.empty()) masks.emplace(inputs, shape, options.stft);
  const GivenMasks* given = masks ? &*masks : nullptr;

  CompleteSummary summary;
  summary.holes.resize(count);
  summary.stft = identify_stft(inputs, shape, options.stft, given, progress.part(0, kSearchShare));
  common_shape(all_sources(inputs), summary.stft ? summary.stft->size : kLargestSizeToSearch);
  if (!summary.stft) {
    parallel_for(count, [&](Index n) { copy_audio(*inputs.stems[n], *sinks[n], shape.length); });
    return summary;
  }

  const BlockPlan plan(shape, *summary.stft, count + (inputs.mixture != nullptr ? 1 : 0));
  std::vector<BlockJoiner> joiners;
  for (AudioSink* sink : sinks) joiners.emplace_back(*sink, plan);
  BlockCompletion completion(options, *summary.stft, shape.rate, given, count);
  for (Index index = 0; index < plan.count; ++index) {
    const Index start = index * plan.stride;
    const bool is_last = index + 1 == plan.count;
    StemBlock block(inputs, start, is_last ? shape.length - start : plan.stride + plan.overlap());
    completion.run(block, progress.part(kSearchShare, 1).step(index, plan.count));
    parallel_for(count, [&](Index n) { joiners[n].add(block.stems[n], is_last); });
  }
  completion.summarise(summary);
  return summary;
}

}  // namespace stemfill
