#pragma once

// Columns that move in equal steps from row to row: clocks, counters and serial numbers.

#include "stemfill/core/array.h"

namespace stemfill {

/// Fills the holes of such columns exactly, and gives them a weight of 1. Three quarters of a
/// column's steps must be equal. A gap across a jump stays open, as do the ends of a column that
/// wraps around. Returns the number of cells filled.
Index continue_clocks(Eigen::ArrayXXd& values, Grid& weights);

}  // namespace stemfill
