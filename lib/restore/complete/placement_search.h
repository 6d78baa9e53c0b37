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
};

/// Each stem's delay is the peak of its whitened correlation with the mixture (Knapp and Carter's
/// generalised cross-correlation), and the gains fit their sum to the mixture by least squares.
PlacementGuesses place_on_mixture(const CompleteInputs& inputs, const AudioShape& shape);

/// Without a mixture only the sound that masking leaves in two stems at once tells of them, and the
/// gains only to within several dB. The first stem stays as it is.
std::vector<Placements> place_on_each_other(const CompleteInputs& inputs, const AudioShape& shape);

}  // namespace stemfill
