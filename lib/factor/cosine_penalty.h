#pragma once

// The penalty on the cosines between bases (Wake 2024, sections 3.2 and 4.3). Bases are the
// columns of a rows x rank array. If `fixed` is 0 every pair counts; otherwise each pair of one of
// the first `fixed` with one of the rest.

#include "stemfill/core/array.h"

namespace stemfill {

double sum_of_cosines(const Grid& bases, Index fixed);

/// One update of the free bases, given the parts of the KL gradient.
void update_with_cosines(const Grid& numerator, const Grid& denominator, double weight, Index fixed,
                         Grid& bases);

}  // namespace stemfill
