#pragma once

#include "factor/matrix/partial_matrix.h"

namespace stemfill {

/// Whether regress_linearly() is worth trying: the shorter side is short enough for it to be quick,
/// and the longer one is several times as long.
bool suits_regression(const Grid& matrix);

/// Whether it is, and every covariance that it needs also rests on that many observed pairs.
bool determines_regression(const PartialMatrix& matrix);

/// Fills each hole by the linear regression of its column on all the others, starting from
/// `estimate`. A wide matrix is regressed by rows. The time for each cell grows with the shorter
/// side.
Grid regress_linearly(const PartialMatrix& matrix, const Grid& estimate);

}  // namespace stemfill
