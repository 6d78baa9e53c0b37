#pragma once

// Stems without binary masks: those of any separator are refined, and clean ones are left alone.
// docs/separators.md gives the method. Stems and mixture must have one level, start and rate.

#include <span>
#include <vector>

#include "restore/complete/stem_survey.h"

namespace stemfill {

/// What to add to each stem of a block of a few seconds: zeros for a clean stem. The corrections
/// sum to zero, but for what they take from the residual. `mixture` may be empty.
std::vector<Samples> refinement_of(std::span<const Samples> stems, const Samples& mixture, int rate,
                                   const StemSurvey& survey, const Progress& progress = {});

/// Applies refinement_of() and, if asked, add_up() to a whole recording, block by block.
void refine_stems(const AudioSources& stems, const AudioSource* mixture, const AudioShape& shape,
                  const StemSurvey& survey, bool adds_up, const AudioSinks& sinks,
                  const Progress& progress = {});

}  // namespace stemfill
