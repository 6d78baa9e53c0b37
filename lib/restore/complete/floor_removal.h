#pragma once

#include <vector>

#include "restore/complete/mask_levels.h"

namespace stemfill {

/// One channel of stems whose masks had a floor, a column for each stem.
struct FlooredStems {
  /// As masks of 0 and 1 would have cut them. They add up to the mixture.
  Samples binary;
  /// Of all but the last stem, which is what the others leave.
  std::vector<MaskLevels> levels;
  /// Whether they must still add up afterwards. If not, each keeps the level of its kept bins.
  bool adds_up;

  /// Turns `changes` to the binary stems into those to the stems as they are. A floor makes up for
  /// what the mask took from its stem, so it stays by the share
  ///
  ///   (1 - trust (1 - poorness)^2) min(lost / let in, 1),   lost = kept * loss / (trust + 0.05)
  ///
  /// Lost, let in and kept are energies. A stem that is faint beside its floor has not lost as
  /// much.
  [[nodiscard]] Samples with_levels(const Samples& changes, double trust, float doubt) const;
};

}  // namespace stemfill
