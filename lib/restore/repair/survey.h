#pragma once

#include "restore/repair/rails.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// A recording in short blocks, with the peaks of each. A task reads a chunk of blocks.
struct Survey {
  static constexpr double kBlockSeconds = 0.19;
  static constexpr Index kPeaksPerBlock = 2;  ///< its upper peak, then its lower

  const AudioSource& source;
  Index block_size;
  std::vector<std::vector<BlockPeak>> peaks;  ///< for each channel

  explicit Survey(const AudioSource& recording)
      : source(recording),
        block_size(window_size_near(kBlockSeconds, source.shape().rate)),
        peaks(source.shape().channels, std::vector<BlockPeak>(kPeaksPerBlock * blocks())) {}

  [[nodiscard]] Index blocks() const { return ceil_div(source.shape().length, block_size); }
  /// Each lasts about six seconds, or less where that would not fit the memory of many threads.
  [[nodiscard]] Index chunks() const {
    constexpr Index kChunkSamples = 1 << 21;
    return ceil_div(
        blocks(), std::clamp<Index>(kChunkSamples / (block_size * source.shape().channels), 4, 32));
  }
  [[nodiscard]] Interval blocks_of(Index chunk) const {
    return part_of({0, blocks()}, chunk, chunks());
  }
  [[nodiscard]] Interval samples_of(Interval range) const {
    return Interval{range.start * block_size, range.end * block_size}.within(
        {0, source.shape().length});
  }
  [[nodiscard]] Samples read(Interval range) const {
    return source.read(samples_of(range).start, samples_of(range).size());
  }
  [[nodiscard]] std::span<const BlockPeak> peaks_of(Index channel, Interval range) const {
    range = range.within({0, blocks()});
    return std::span(peaks[channel])
        .subspan(kPeaksPerBlock * range.start, kPeaksPerBlock * range.size());
  }
};

}  // namespace stemfill
