#pragma once

#include "factor/matrix/partial_matrix.h"

namespace stemfill {

/// Whether the shorter side is short enough for the longer one to determine its covariances, and
/// for regress_linearly() to be quick.
bool suits_regression(const Grid& matrix);

/// Fills each hole by the linear regression of its column on all the others, starting from
/// `estimate`. A wide matrix is regressed by rows. The time for each cell grows with the shorter
/// side.
Grid regress_linearly(const PartialMatrix& matrix, const Grid& estimate);

}  // namespace stemfill
