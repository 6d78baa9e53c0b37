#pragma once

// The last step of a tuned fill: each column keeps as much of the model as it has earned there.

#include <vector>

#include "factor/matrix/hold_out.h"
#include "stemfill/factor/matrix/complete_matrix.h"

namespace stemfill {

/// Mixes each column of the `estimates` with its mean and with the line between the values above
/// and below each hole, in the shares that the column's own hidden cells support. There is an
/// estimate for each fold of `hold_out`, then one for `matrix`. A column that could spare no cell
/// gets its mean. `shares` says where the estimates came from, and is brought up to date.
void fall_back_by_column(const PartialMatrix& matrix, const HoldOut& hold_out,
                         std::vector<Grid>& estimates, EstimatorShares& shares);

}  // namespace stemfill
