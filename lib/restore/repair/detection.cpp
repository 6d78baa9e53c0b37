#include "restore/repair/detection.h"

#include <limits>
#include <map>
#include <numeric>

#include "core/tunable.h"
#include "restore/repair/blur.h"
#include "restore/repair/clicks.h"
#include "restore/repair/dropouts.h"
#include "restore/repair/rails.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {
namespace {

struct DetectionTuning {
  /// Rails are sought in blocks of the power of two nearest to this many seconds.
  double block = tunable("repair.detection.block", 0.19, 0.14, 0.8);
};
const DetectionTuning kDetection;

/// Around each chunk; enough for the longest dropout and the sound after it.
constexpr Index kMarginBlocks = 2;
/// Clipping that resumes within this time is listed as one fault.
constexpr double kPassageSeconds = 0.5;

/// What is kept of each block of a channel: its upper peak, then its lower.
constexpr Index kPeaksPerBlock = 2;
/// A blurred rail is sought in this many of a channel's loudest blocks.
constexpr Index kLoudBlocks = 32;
/// As a share of the channel's peak.
constexpr double kFaintestRail = 0.01;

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

/// A recording's `span`, as a recording.
class Excerpt final : public AudioSource {
 public:
  Excerpt(const AudioSource& source, Index channel, Interval span)
      : AudioSource(source.name(), {source.shape().rate, 1, span.size()}),
        source_(source),
        channel_(channel),
        start_(span.start) {}

 private:
  void fetch(Index start, Eigen::Ref<Samples> block) const override {
    block = source_.read(start_ + start, block.rows()).col(channel_);
  }

  const AudioSource& source_;
  Index channel_;
  Index start_;
};

class Detector {
 public:
  Detector(const AudioSource& source, const DetectionOptions& options)
      : source_(source),
        options_(options),
        shape_(source.shape()),
        block_size_(window_size_near(kDetection.block, shape_.rate)),
        blocks_(ceil_div(shape_.length, block_size_)),
        peaks_(shape_.channels, std::vector<BlockPeak>(kPeaksPerBlock * blocks_)) {}

  Faults run(const Progress& progress) {
    // About six seconds, or less where that would not fit the memory of many threads.
    constexpr Index kChunkSamples = 1 << 21;
    const Index chunks = ceil_div(
        blocks_, std::clamp<Index>(kChunkSamples / (block_size_ * shape_.channels), 4, 32));
    std::vector<Faults> found(chunks);
    Tally tally(progress, 2 * chunks);
    parallel_for(chunks, [&](Index chunk) {
      found[chunk] = search_chunk(part_of({0, blocks_}, chunk, chunks));
      tally.add();
    });

    const auto loud = loudest_blocks();
    rails_.resize(shape_.channels);
    parallel_for(shape_.channels, [&](Index channel) {
      rails_[channel] = with_blurred(confirm_rails(peaks_[channel]), loud[channel]);
      if (!options_.assumes_clipping) drop_harmless(rails_[channel], loud[channel]);
    });
    std::vector<std::vector<Faults>> clipping(chunks);
    parallel_for(chunks, [&](Index chunk) {
      clipping[chunk] = locate_clipping(part_of({0, blocks_}, chunk, chunks));
      tally.add();
    });

    Faults faults;
    for (Index channel = 0; channel < shape_.channels; ++channel) {
      for (const auto& chunk : clipping) {
        for (const Fault& fault : chunk[channel]) append_clipping(fault, faults);
      }
    }
    for (const Faults& chunk : found) faults.insert(faults.end(), chunk.begin(), chunk.end());
    return faults;
  }

 private:
  [[nodiscard]] Interval samples_of(Interval blocks) const {
    return Interval{blocks.start * block_size_, blocks.end * block_size_}.within(
        {0, shape_.length});
  }

  /// Fills in the peaks of the blocks `own`, and returns the dropouts and clicks that start there.
  Faults search_chunk(Interval own) {
    const Interval blocks = own.widened(kMarginBlocks).within({0, blocks_});
    const Interval range = samples_of(blocks);
    const Samples samples = source_.read(range.start, range.size());
    std::vector<Dropouts> dropouts;
    Faults faults;
    for (Index channel = 0; channel < shape_.channels; ++channel) {
      const WaveformView waveform = samples.col(channel);
      std::vector<BlockPeak> peaks;
      double finest_step = std::numeric_limits<double>::max();
      for (Index block = blocks.start; block < blocks.end; ++block) {
        const auto part = samples_of({block, block + 1}).shifted(-range.start).of(waveform);
        const Extremes extremes = find_extremes(part.data(), part.size());
        finest_step = std::min(finest_step, extremes.finest_step);
        for (const double sign : {1, -1}) peaks.push_back(score_peak(part, extremes, sign));
      }
      std::copy_n(peaks.begin() + kPeaksPerBlock * (own.start - blocks.start),
                  kPeaksPerBlock * own.size(),
                  peaks_[channel].begin() + kPeaksPerBlock * own.start);
      dropouts.push_back(find_dropouts(waveform, shape_.rate, confirm_rails(peaks), finest_step));
      if (!options_.finds_clicks) continue;
      for (Fault& click : find_clicks(waveform, shape_.rate)) {
        if (shape_.channels > 1) click.channel = channel;
        faults.push_back(std::move(click));
      }
    }

    std::ranges::move(match_channels(samples, dropouts), std::back_inserter(faults));
    for (Fault& fault : faults) fault.span = fault.span.shifted(range.start);
    std::erase_if(faults, [&](const Fault& fault) {
      return !samples_of(own).overlaps({fault.span.start, fault.span.start + 1});
    });
    return faults;
  }

  /// A stream loses all its channels at once, so a dropout that is plain in one channel confirms
  /// the same flat in another. One that all share becomes a single fault.
  [[nodiscard]] Faults match_channels(const Samples& samples,
                                      const std::vector<Dropouts>& dropouts) const {
    // Shorter flats may coincide by chance.
    constexpr Index kShortestShared = 12;
    std::map<Interval, Damage> spans;
    for (const Dropouts& own : dropouts) {
      for (const Interval& span : own.doubtful) spans.emplace(span, Damage::kPossibleDropout);
      for (const Interval& span : own.certain) spans[span] = Damage::kDropout;
    }

    Faults faults;
    for (const auto& [span, kind] : spans) {
      Faults shared;
      for (Index channel = 0; channel < shape_.channels; ++channel) {
        const WaveformView waveform = samples.col(channel);
        const double value = waveform[span.start];
        const auto& [certain, doubtful] = dropouts[channel];
        const bool is_alike = span.size() >= kShortestShared &&
                              (span.of(waveform) == value).all() &&
                              waveform[span.start - 2] != value && waveform[span.end] != value &&
                              overlapping(certain, span).empty();
        if (is_alike || std::ranges::binary_search(certain, span) ||
            std::ranges::binary_search(doubtful, span)) {
          shared.push_back({kind, span, channel});
        }
      }
      if (std::ssize(shared) == shape_.channels) shared = {{kind, span}};
      faults.insert(faults.end(), shared.begin(), shared.end());
    }
    return faults;
  }

  /// For each channel, the samples of the blocks in which it peaks highest.
  [[nodiscard]] std::vector<std::vector<Waveform>> loudest_blocks() const {
    std::map<Index, std::vector<Index>> channels_by_block;
    for (Index channel = 0; channel < shape_.channels; ++channel) {
      std::vector<Index> blocks(blocks_);
      std::iota(blocks.begin(), blocks.end(), 0);
      std::ranges::stable_sort(blocks, std::greater(), [&](Index block) {
        const BlockPeak* peaks = &peaks_[channel][kPeaksPerBlock * block];
        return std::max(peaks[0].level, -peaks[1].level);
      });
      blocks.resize(std::min(blocks_, kLoudBlocks));
      for (const Index block : blocks) channels_by_block[block].push_back(channel);
    }
    std::vector<std::vector<Waveform>> loud(shape_.channels);
    for (const auto& [block, channels] : channels_by_block) {
      const Interval range = samples_of({block, block + 1});
      const Samples samples = source_.read(range.start, range.size());
      for (const Index channel : channels) loud[channel].emplace_back(samples.col(channel));
    }
    return loud;
  }

  /// The exact `rails`, with a blurred rail in place of those that it covers.
  [[nodiscard]] std::vector<Rail> with_blurred(std::vector<Rail> rails,
                                               const std::vector<Waveform>& loud) const {
    const bool has_exact = !rails.empty();
    for (const double sign : {1, -1}) {
      auto blurred = options_.clip_level ? blurred_rail_at(loud, sign * *options_.clip_level)
                                         : find_blurred_rail(loud, sign, rails);
      if (!blurred && !has_exact && options_.assumes_clipping) blurred = assumed_rail(loud, sign);
      if (!blurred) continue;
      std::erase_if(rails, [&](const Rail& rail) { return blurred->holds(rail.edge()); });
      rails.insert(sign > 0 ? rails.end() : rails.begin(), *blurred);
    }
    return rails;
  }

  /// Removes the exact `rails` that a limiter or saturation made, and those of the last few steps
  /// of a fade, far below the channel's peak.
  static void drop_harmless(std::vector<Rail>& rails, const std::vector<Waveform>& loud) {
    if (rails.empty()) return;
    double peak = 0;
    for (const Waveform& block : loud) peak = std::max(peak, block.abs().maxCoeff());
    std::erase_if(rails, [&](const Rail& rail) {
      return !rail.is_blurred() &&
             (std::abs(rail.edge()) < kFaintestRail * peak || is_soft_ceiling(loud, rail.edge()));
    });
  }

  /// The rails that `block` may touch: those that it or a neighbour peaks at. A neighbour's counts
  /// because a change of gain or a stray click can lift a block's peak above its rail.
  [[nodiscard]] std::vector<Rail> rails_near(Index channel, Index block) const {
    std::vector<Rail> rails;
    const Interval near = Interval{block, block + 1}.widened(1).within({0, blocks_});
    for (Index n = kPeaksPerBlock * near.start; n < kPeaksPerBlock * near.end; ++n) {
      const Rail* rail = rail_at(rails_[channel], peaks_[channel][n].level);
      if (rail != nullptr && std::ranges::find(rails, *rail) == rails.end()) rails.push_back(*rail);
    }
    return rails;
  }

  /// For each channel, the clipping in `blocks`.
  [[nodiscard]] std::vector<Faults> locate_clipping(Interval blocks) const {
    std::vector<Faults> faults(shape_.channels);
    for (Index block = blocks.start; block < blocks.end; ++block) {
      const Interval range = samples_of({block, block + 1});
      Samples samples;
      for (Index channel = 0; channel < shape_.channels; ++channel) {
        for (const Rail& rail : rails_near(channel, block)) {
          if (samples.size() == 0) samples = source_.read(range.start, range.size());
          if (const auto fault = clipping_on(rail, samples.col(channel), range.start, channel)) {
            append_clipping(*fault, faults[channel]);
          }
        }
      }
    }
    return faults;
  }

  /// Adds `next` to `faults`, as part of the last one if that is near.
  void append_clipping(const Fault& next, Faults& faults) const {
    const Interval near = next.span.widened(samples_in(kPassageSeconds, shape_.rate));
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

  const AudioSource& source_;
  DetectionOptions options_;
  AudioShape shape_;
  Index block_size_;
  Index blocks_;
  std::vector<std::vector<BlockPeak>> peaks_;  ///< for each channel
  std::vector<std::vector<Rail>> rails_;       ///< for each channel
};

}  // namespace

Faults detect_damage(const AudioSource& source, const DetectionOptions& options,
                     const Progress& progress) {
  return Detector(source, options).run(progress);
}

Faults detect_marked_clipping(const AudioSource& source, Index channel, Interval span) {
  const Excerpt excerpt(source, channel, span);
  Faults faults = Detector(excerpt, {.assumes_clipping = true}).run({});
  std::erase_if(faults, [](const Fault& fault) { return fault.kind != Damage::kClipping; });
  for (Fault& fault : faults) {
    fault.channel = channel;
    fault.span = fault.span.shifted(span.start);
    for (ClippedPassage& passage : fault.passages) passage.span = passage.span.shifted(span.start);
  }
  return faults;
}

}  // namespace stemfill
