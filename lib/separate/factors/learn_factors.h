#pragma once

#include "separate/splitter.h"

namespace stemfill {

/// Separation by NMF, blind or guided. PSDTF follows where the options ask for it or, with no
/// method given, where one component for each source explains the mixture.
Splitter learn_factors(const SeparationRequest& request, SeparationSummary& summary,
                       const Progress& progress);

/// Throws if that would take too many bases or too much memory, and says what would fit. The first
/// `known` of the `stems` have examples.
void check_factor_model(const AudioShape& shape, const StftSettings& stft, Index stems, Index known,
                        const SeparationOptions& options);

}  // namespace stemfill
