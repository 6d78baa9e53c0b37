#pragma once

#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// For each source, 1 where its power is the largest and 0 elsewhere. The first wins a tie.
std::vector<Grid> binary_masks(const std::vector<Grid>& powers);

/// For each source, its share of the total power; equal shares in silence.
std::vector<Grid> wiener_masks(const std::vector<Grid>& powers);

}  // namespace stemfill
