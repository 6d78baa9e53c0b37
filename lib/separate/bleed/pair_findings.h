#pragma once

#include <vector>

#include "separate/bleed/take_excerpts.h"

namespace stemfill {

/// What the delays between a take's channels say of each pair (m, k), as 0 or 1.
struct PairFindings {
  /// `files` has the number of each channel's file.
  PairFindings(const TakeExcerpts::Phases& phases, const std::vector<Index>& files);

  /// 1 for each channel that is instant with two others, which are not so with each other. No
  /// microphone is in two places: it is a mix of those. Channels that are the `same` track count
  /// together.
  [[nodiscard]] Signal mixdowns(const Grid& same) const;

  /// 1 for each channel that is far from its own source, as drum overheads are from the cymbals. It
  /// is late for the others' sound while they are hardly later for its own, or it is behind another
  /// on its own player.
  [[nodiscard]] Signal distant() const;

  Grid is_heard;       ///< k in m
  Grid has_one_delay;  ///< the same, whichever is the louder
  Grid shares_player;
  Grid is_late;     ///< k's sound reaches m 1 ms after k, or later
  Grid is_instant;  ///< a sound is in both at once
  Grid is_panned;   ///< they are channels of one mix

 private:
  Grid leads_;       // the share of the round trip by which m's own sound reaches m before k,
  Grid are_of_two_;  // where there is one
};

}  // namespace stemfill
