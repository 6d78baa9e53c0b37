#pragma once

#include "score/correlation.h"

namespace stemfill {

/// The references that the others explain to within −20 dB: as a mix of them, or as a filtered copy
/// of one. What belongs to such a reference and what interferes with it is then a matter of chance.
std::vector<Index> dependent_references(const Correlations& correlations);

}  // namespace stemfill
