#pragma once

#include <optional>
#include <vector>

#include "separate/splitter.h"

namespace stemfill {

/// Separation by FastMNMF or ILRMA, where the options ask for that. If they name no model, it is
/// used where the channels differ and are not a studio mix, and where any examples clearly belong
/// to one source each. Otherwise there is no result.
std::optional<Splitter> learn_array(const SeparationRequest& request, SeparationSummary& summary,
                                    const Progress& progress);

}  // namespace stemfill
