#pragma once

#include <vector>

#include "spectral/blocks.h"

namespace stemfill {

/// What holds for a whole take, with a microphone in each channel.
struct BleedSurvey {
  /// At which each microphone has a mean power of about 1 in a bin.
  std::vector<Level> levels;
  /// For each microphone, the first that is on the same player.
  std::vector<Index> players;
  /// Whether each hears several players alike and is close to none, as a mixdown, drum overheads or
  /// one in the room does.
  std::vector<bool> is_ambient;
  /// Whether another player can be heard in each.
  std::vector<bool> has_bleed;
  /// As without_crosstalk() takes them, at those levels. They also count for a microphone that is
  /// left as it is: its bleed would otherwise be subtracted from the player whom it came from.
  Grid leaks;
  Grid least_leaks;

  [[nodiscard]] bool cleans(Index m) const { return has_bleed[m] && !is_ambient[m]; }
};

/// Finds which microphones may be taken out of which. Two on one player may not, nor two channels
/// of a mix. `files` has the number of each channel's file, and `players` joins those that are
/// known to be on one player.
BleedSurvey survey_bleed(const AudioSource& take, Index window_size,
                         const std::vector<Index>& files, std::vector<Index> players,
                         const Progress& progress);

}  // namespace stemfill
