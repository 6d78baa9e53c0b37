#pragma once

#include <optional>
#include <vector>

#include "restore/complete/given_masks.h"
#include "restore/complete/mask_levels.h"
#include "restore/complete/placement_search.h"
#include "restore/complete/stem_block.h"

namespace stemfill {

/// How binary masks cut some stems.
struct MaskCut {
  StftSettings stft;
  int rate = 0;  ///< at which they did
  /// For the first stems, or none.
  std::vector<MaskLevels> levels{};
  /// Whether the stems have the level and start of a mixture that was given. Their own sum is no
  /// guide to its level: masks that were raised to a floor add up to over 1.
  bool is_level_known = false;
  /// What the masks leave unexplained where they show best, in dB: see Misfit.
  double misfit = -HUGE_VAL;
  /// Null if the masks are to be read back from the stems.
  const GivenMasks* given = nullptr;

  /// As after lossy coding.
  [[nodiscard]] bool is_noisy() const { return misfit > -20; }
};

struct Identification {
  Placements placements;
  /// Of the stems with their placements undone. Unset if no binary masks explain them.
  std::optional<MaskCut> cut{};
  /// Where that was judged. Unset if no stem ever sounds together with the rest of the mixture.
  std::optional<Contest> contest{};
  /// For each stem, whether a cut that was searched for fails to explain it.
  std::vector<bool> misfits{};
};

/// Works out how the stems were made and what has been done to them since. `given` may be null.
Identification identify(const CompleteInputs& inputs, const AudioShape& shape,
                        const PlacementGuesses& guesses, const StftOptions& known,
                        const GivenMasks* given, const Progress& progress);

}  // namespace stemfill
