#pragma once

// A source that is far above the others is nearly right in the mixture already, so its stem can
// afford to lose very little. An unbiased fit cannot detect that case: whatever the examples lack
// goes to the other stems, which then seem loud. So a second fit puts an L1 weight on every other
// source's bases, and these then take only what the favoured source cannot explain.

#include <optional>

#include "separate/guided.h"

namespace stemfill {

/// A model for a mixture that is mostly one source.
struct Dominance {
  /// Gives the other stems only what that source cannot explain.
  Dictionary dictionary;
  /// From 0 to 1: how far it should replace the unbiased models.
  float confidence = 0;
};

/// Tests whether the source with examples that is highest in an unbiased fit's `levels` is most of
/// the mixture. The test sees only `some_frames` of its `magnitudes`. The rest is never tested:
/// when favoured, its free bases take over any source, and so always seem to dominate.
std::optional<Dominance> find_dominance(const Grid& magnitudes, const Grid& some_frames,
                                        const Guidance& guidance, const Eigen::ArrayXf& levels,
                                        const Bands& bands, const SeparationOptions& options,
                                        const Progress& progress);

}  // namespace stemfill
