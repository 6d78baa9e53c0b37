#pragma once

// Puts what a completion found and did into its summary's notes, and why it left anything as it was
// into its warnings.

#include "restore/complete/identification.h"
#include "restore/complete/refinement.h"

namespace stemfill {

std::string unchanged_stem_warning(const AudioSource& stem, std::string_view reason);

void narrate_filling(const CompleteInputs& inputs, const CompleteOptions& options,
                     const MaskCut& cut, bool is_gate, CompleteSummary& summary);

/// `is_contested` is that of the Identification.
void narrate_refinement(const CompleteInputs& inputs, const CompleteOptions& options,
                        const StemSurvey& survey, bool is_contested, CompleteSummary& summary);

}  // namespace stemfill
