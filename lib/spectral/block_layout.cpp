#include "spectral/block_layout.h"

#include <algorithm>

namespace stemfill {

std::vector<Block> cross_faded_blocks(Index length, Index longest, Index margin, Index hop) {
  const Index overlap = 3 * margin;
  const Index span = std::max<Index>(length - overlap, 1);
  const Index stride = round_up(ceil_div(span, ceil_div(span, longest - overlap)), hop);
  std::vector<Block> blocks;
  for (Index start = 0; start < span; start += stride) {
    const Interval read{start, start + stride + overlap};
    blocks.push_back({read, read.widened(-margin), margin});
  }
  blocks.front().kept.start = blocks.front().fade = 0;
  blocks.back().kept.end = blocks.back().read.end = length;
  return blocks;
}

Index context_frames(const StftSettings& grid) { return 2 * ceil_div(grid.size, grid.hop) + 1; }

Block block_of_frames(Interval frames, const StftSettings& grid, Index length) {
  const Interval kept{frames.start * grid.hop, frames.end * grid.hop};
  return {kept.widened(context_frames(grid) * grid.hop).within({0, length}),
          kept.within({0, length})};
}

std::vector<Block> seamless_blocks(Index length, Index frames, const StftSettings& grid) {
  std::vector<Block> blocks;
  for (Index first = 0; first * grid.hop < length; first += frames) {
    blocks.push_back(block_of_frames({first, first + frames}, grid, length));
  }
  return blocks;
}

Interval kept_frames(const Block& block, const StftSettings& grid) {
  const Interval kept = block.kept.shifted(-block.read.start);
  const bool is_last = block.kept.end == block.read.end;
  return {kept.start / grid.hop, is_last ? grid.frames(kept.end) : kept.end / grid.hop};
}

}  // namespace stemfill
