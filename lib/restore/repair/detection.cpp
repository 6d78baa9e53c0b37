#include "restore/repair/detection.h"

#include <limits>

#include "core/tunable.h"
#include "restore/repair/dropouts.h"
#include "restore/repair/flats.h"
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

class Detector {
 public:
  explicit Detector(const AudioSource& source)
      : source_(source),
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

    for (const auto& peaks : peaks_) rails_.push_back(confirm_rails(peaks));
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

  /// Fills in the peaks of the blocks `own`, and returns the dropouts that start there.
  Faults search_chunk(Interval own) {
    const Interval blocks = own.widened(kMarginBlocks).within({0, blocks_});
    const Interval range = samples_of(blocks);
    const Samples samples = source_.read(range.start, range.size());
    std::vector<Intervals> dropouts;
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
    }

    Faults faults = match_channels(samples, dropouts);
    for (Fault& fault : faults) fault.span = fault.span.shifted(range.start);
    std::erase_if(faults, [&](const Fault& fault) {
      return !samples_of(own).overlaps({fault.span.start, fault.span.start + 1});
    });
    return faults;
  }

  /// A stream loses all its channels at once, so a dropout that is plain in one channel confirms
  /// the same flat in another. One that all share becomes a single fault.
  [[nodiscard]] Faults match_channels(const Samples& samples,
                                      const std::vector<Intervals>& dropouts) const {
    Intervals spans;
    for (const Intervals& own : dropouts) spans.insert(spans.end(), own.begin(), own.end());
    std::ranges::sort(spans);
    spans.erase(std::unique(spans.begin(), spans.end()), spans.end());

    Faults faults;
    for (const Interval& span : spans) {
      Faults shared;
      for (Index channel = 0; channel < shape_.channels; ++channel) {
        const WaveformView waveform = samples.col(channel);
        const double value = waveform[span.start];
        const auto own = overlapping(dropouts[channel], span);
        const bool is_alike = span.size() >= kFlats.long_flat &&
                              (span.of(waveform) == value).all() &&
                              farthest_from(value, waveform, span.start - 1, -1, 2) > 0 &&
                              waveform[span.end] != value;
        if (own.empty() ? is_alike : own.front() == span) {
          shared.push_back({Damage::kDropout, span, channel});
        }
      }
      if (std::ssize(shared) == shape_.channels) shared = {{Damage::kDropout, span}};
      faults.insert(faults.end(), shared.begin(), shared.end());
    }
    return faults;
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
          ClippedPassage passage{{}, rail};
          for (Index n = range.start; n < range.end; ++n) {
            if (!rail.holds(samples(n - range.start, channel))) continue;
            passage.span = {passage.samples++ == 0 ? n : passage.span.start, n + 1};
          }
          if (passage.samples == 0) continue;
          append_clipping({Damage::kClipping, passage.span, channel, {}, {passage}},
                          faults[channel]);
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
  AudioShape shape_;
  Index block_size_;
  Index blocks_;
  std::vector<std::vector<BlockPeak>> peaks_;  ///< for each channel
  std::vector<std::vector<Rail>> rails_;       ///< for each channel
};

}  // namespace

Faults detect_damage(const AudioSource& source, const Progress& progress) {
  return Detector(source).run(progress);
}

}  // namespace stemfill
