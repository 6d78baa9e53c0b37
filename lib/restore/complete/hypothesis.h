#pragma once

#include <vector>

#include "restore/complete/grid_candidates.h"
#include "restore/complete/registration.h"
#include "restore/complete/stem_block.h"

namespace stemfill {

/// One guess at how the stems were handled, looked at where they are most contested.
struct Hypothesis {
  const CompleteInputs* inputs;
  AudioShape shape;
  Contest contest;
  Placements placements;
  std::vector<MaskLevels> levels{};
  RateMatch found{};

  /// The contest, with the handling undone.
  [[nodiscard]] StemBlock block_at(int rate) const;
  [[nodiscard]] StemExcerpt excerpt_at(int rate) const;
  /// Whether any stem was scaled or moved.
  [[nodiscard]] bool is_handled() const { return placements != Placements(placements.size()); }
  /// For each stem, whether it sounds, and the STFT that was found fails both in the contest and in
  /// the stem's own.
  [[nodiscard]] std::vector<bool> misfit_stems() const;

  void guess_levels();
  /// Without a mixture: each stem's gain over the sum of those before it, where they cancel.
  void cancel_gains();
  /// If they never do: the gain at which each comes nearest to a masked stem, to within 3 dB.
  void scan_gains();

  void search_usual(const StftOptions& known, const Progress& progress);
  void search_unusual(const StftOptions& known, const Progress& progress);

  /// Alternates between reading the masks back and fitting to them what was only guessed: the
  /// stems' gains, or the masks' levels.
  void refit(bool fits_gains);
  /// Keeps a refit if the masks then fit clearly better.
  void polish(const StftOptions& known);
};

}  // namespace stemfill
