#pragma once

// The ways to cut a recording into blocks.

#include <optional>
#include <vector>

#include "stemfill/core/interval.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// A stretch of a recording that is processed on its own.
struct Block {
  /// The samples that the job works on: `kept` and the context around it.
  Interval read;
  /// The samples that go to the output.
  Interval kept;
  /// The first so many of `kept` are cross-faded, linearly, with what earlier blocks put there.
  Index fade = 0;
  /// The one channel that the block is for; unset, all.
  std::optional<Index> channel{};
};

/// Blocks of equal length, about `longest` at most, for a job whose result depends on the whole
/// block. Each starts at a multiple of `hop`, of which `margin` is one too. Neighbours overlap by
/// three margins: each drops its outermost one, and they cross-fade over the one between.
std::vector<Block> cross_faded_blocks(Index length, Index longest, Index margin, Index hop);

/// The frames of context with which a run of frames is transformed, and comes back, as it would
/// within the whole recording.
Index context_frames(const StftSettings& grid);

/// The block that keeps the samples of these frames' hops, and has that context.
Block block_of_frames(Interval frames, const StftSettings& grid, Index length);

/// Such blocks of `frames` each, end to end. A job that treats each frame alone needs no fade.
std::vector<Block> seamless_blocks(Index length, Index frames, const StftSettings& grid);

/// Which frames of such a block's own transform are not context.
Interval kept_frames(const Block& block, const StftSettings& grid);

}  // namespace stemfill
