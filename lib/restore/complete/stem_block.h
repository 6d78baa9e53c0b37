#pragma once

#include <vector>

#include "restore/complete/excerpt.h"
#include "restore/complete/mask_levels.h"
#include "spectral/blocks.h"
#include "stemfill/restore/complete/complete.h"

namespace stemfill {

/// A stretch of every stem and of their mixture.
struct StemBlock {
  StemBlock(const CompleteInputs& inputs, Interval span);

  Index start;
  /// Those given and then, if the mixture holds more than they do, the rest.
  std::vector<Samples> stems;
  Samples mixture;
  /// The mixture's.
  Level level;

  /// Makes the first stems what masks of 0 and 1 would have cut, and the last what they leave.
  void remove_levels(const std::vector<MaskLevels>& levels);

  [[nodiscard]] Signal stem_signal(Index stem, Index channel) const {
    return level.normalised(stems[stem].col(channel));
  }
  [[nodiscard]] Signal mixture_signal(Index channel) const {
    return level.normalised(mixture.col(channel));
  }
  [[nodiscard]] StemExcerpt excerpt(Index stem, Index channel) const {
    return {stem_signal(stem, channel), mixture_signal(channel), start};
  }
};

/// Where holes show best: the stretch, stem and channel that share the most with the rest.
struct Contest {
  Interval span;
  Index stem = 0;
  Index channel = 0;
  double strength = 0;  ///< 0 if there are never two sounds at once
};

/// Reads the whole recording once. Returns the best contest of each of up to `regions` equal parts
/// of it, strongest first, each at most `length` samples long.
std::vector<Contest> find_contests(const CompleteInputs& inputs, const AudioShape& shape,
                                   Index length, Index regions, const Progress& progress);

/// The same for the best contest of each stem.
std::vector<Contest> find_own_contests(const CompleteInputs& inputs, const AudioShape& shape,
                                       Index length);

}  // namespace stemfill
