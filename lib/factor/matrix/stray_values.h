#pragma once

#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// The observed cells, in column-major order, that tower over both their column and their row, as
/// a slipped decimal point or a code such as 9999 does. A model that learnt from one would spread
/// it.
///
/// A peak that recurs in its row or column is a pattern, and is not listed. Nor is any cell of a
/// column with few positive values. Every row and column keeps a cell.
std::vector<Index> find_stray_values(const Eigen::ArrayXXd& values, const Grid& weights);

}  // namespace stemfill
