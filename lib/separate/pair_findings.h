#pragma once

#include <vector>

#include "separate/take_excerpts.h"

namespace stemfill {

/// What the delays between a take's channels say of each pair (m, k), as 0 or 1.
struct PairFindings {
  /// `files` has the number of each channel's file.
  PairFindings(const TakeExcerpts::Phases& phases, const std::vector<Index>& files);

  /// 1 for each channel that is instant with two others, which are not so with each other. No
  /// microphone is in two places: it is a mix of those.
  [[nodiscard]] Signal mixdowns() const;

  Grid is_heard;       ///< k in m
  Grid has_one_delay;  ///< the same, whichever is the louder
  Grid shares_player;
  Grid is_distant;  ///< m is late for k's sound, but k is hardly later than m for m's own
  Grid is_instant;  ///< a sound is in both at once
  Grid is_panned;   ///< they are channels of one mix
};

}  // namespace stemfill
