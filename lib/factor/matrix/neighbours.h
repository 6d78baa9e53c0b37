#pragma once

// What a low-rank model misses: structure that only similar columns of a matrix share.
// For rows, transpose.

#include <vector>

#include "factor/matrix/partial_matrix.h"

namespace stemfill {

/// Rebuilds each column that has holes from the columns most like it, once for each of a few
/// strengths of regularisation. Holes in those neighbours are taken from `estimate`.
///
/// The neighbours' weights add up to 1 and best reproduce the column's observed cells: local least
/// squares. A ridge that grows with distance lets the result range from a linear regression to an
/// inverse-distance mean. Neighbours come from a bounded pool, so time grows in step with size.
std::vector<Grid> regress_on_similar_columns(const PartialMatrix& matrix, const Grid& estimate);

}  // namespace stemfill
