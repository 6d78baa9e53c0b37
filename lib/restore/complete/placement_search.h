#pragma once

#include <vector>

#include "restore/complete/registration.h"

namespace stemfill {

/// How stems may have been scaled and moved since they were cut.
struct PlacementGuesses {
  /// What the mixture proves, if there is one.
  Placements certain;
  /// Others, each of which holds only if binary masks are then found.
  std::vector<Placements> possible{};
  /// No stem is to be heard in the mixture, at any delay.
  bool is_foreign = false;
  /// For each stem, whether the mixture lacks it, and the others make it up.
  std::vector<bool> is_absent{};
};

/// Each stem's delay is the peak of its whitened correlation with the mixture (Knapp and Carter's
/// generalised cross-correlation), and the gains fit their sum to the mixture by least squares.
PlacementGuesses place_on_mixture(const CompleteInputs& inputs, const AudioShape& shape);

/// Without a mixture, a guess at the delays against the first stem: the correlation that masking
/// leaves between stems or, since music repeats itself and that is faint, the difference in length.
Placements place_on_each_other(const CompleteInputs& inputs, const AudioShape& shape);

}  // namespace stemfill
