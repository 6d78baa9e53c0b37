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
  /// As without_crosstalk() takes them, at those levels. A row is 0 if nothing leaks in.
  Grid leaks;
};

/// Listens to up to a quarter of an hour of the take, spread evenly. Microphones that `players`
/// already joins stay so.
BleedSurvey survey_bleed(const AudioSource& take, Index window_size, std::vector<Index> players,
                         const Progress& progress);

}  // namespace stemfill
