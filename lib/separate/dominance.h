#pragma once

// A source that is far above the others is nearly right in the mixture already, so its stem can
// afford to lose very little. A fair fit cannot tell when that is so: whatever the examples lack
// goes to the other stems, which then seem loud. A fit that favours the source can, since only
// what is really there survives the bias.

#include <optional>

#include "separate/guided.h"

namespace stemfill {

/// A model for a mixture that is mostly one source.
struct Dominance {
  /// Gives the other stems only what that source cannot explain.
  Dictionary dictionary;
  /// From 0 to 1: how far it should replace the fair models.
  float certainty = 0;
};

/// Tests whether the source with examples that is highest in a fair fit's `levels` is most of the
/// mixture. The test sees only `some_frames` of its `magnitudes`. The rest is never tested: when
/// favoured, its free bases take over any source, and so always seem to dominate.
std::optional<Dominance> find_dominance(const Grid& magnitudes, const Grid& some_frames,
                                        const Guidance& guidance, const Eigen::ArrayXf& levels,
                                        const Bands& bands, const SeparationOptions& options,
                                        const Progress& progress);

}  // namespace stemfill
