#pragma once

// What the order of a matrix's rows or columns says of its holes.

#include "factor/matrix/partial_matrix.h"

namespace stemfill {

/// Corrects `estimate` by its errors in the observed cells to the left and right of each cell.
/// This helps where columns are in a meaningful order, as times, frequencies or pixels are.
Grid follow_adjacent_columns(const PartialMatrix& matrix, const Grid& estimate);

/// A column less its `mean`, with each hole bridged as a first-order autoregression expects: from
/// a, t rows above, and b, u rows below, (a ρᵗ (1 − ρ²ᵘ) + b ρᵘ (1 − ρ²ᵗ)) / (1 − ρ²ᵗ ρ²ᵘ). That is
/// a straight line in a smooth column, and soon falls back to the mean in a noisy one.
Eigen::ArrayXf line_through(const PartialMatrix& matrix, Index column, float mean);

}  // namespace stemfill
