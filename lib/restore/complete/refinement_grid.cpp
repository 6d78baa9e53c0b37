#include "restore/complete/refinement_grid.h"

#include <algorithm>

#include "core/memory.h"
#include "restore/complete/refinement_tuning.h"

namespace stemfill {

StftSettings hann_grid(Index size) {
  return {.window = Window::kHann, .size = size, .hop = size / 4};
}

Index refinement_window(int rate) { return window_size_near(kRefinement.window, rate); }

Index refinement_band_window(int rate) {
  const auto octaves = std::max(std::lround(std::log2(rate / kRefinement.band_rate)), 0L);
  return refinement_window(rate) >> octaves;
}

BlockPlan plan_refinement(const AudioShape& shape, Index stems) {
  constexpr Index kSamplesPerBlock = 5000000;
  constexpr Index kFewestMargins = 12;
  constexpr double kBytesPerSample = 32;
  const StftSettings grid = hann_grid(refinement_window(shape.rate));
  const Index margin = 2 * grid.size;
  const Index tracks = (stems + 1) * shape.channels;
  const Index longest = std::max(
      std::min<Index>(std::lround(kRefinement.block * shape.rate), kSamplesPerBlock / tracks),
      kFewestMargins * margin);
  BlockPlan plan{shape, cross_faded_blocks(shape.length, longest, margin, grid.hop)};
  plan.bytes_per_block =
      kBytesPerSample * static_cast<double>(tracks * plan.blocks.front().read.size());
  if (plan.bytes_per_block > available_memory()) {
    throw Error("{} stems of {} channels need about {:.0f} MB, more than there is", stems,
                shape.channels, plan.bytes_per_block / kMegabyte);
  }
  return plan;
}

}  // namespace stemfill
