#pragma once

// Models of a separator's stems. It errs where a stem is covered by others, so a model counts those
// bins as almost missing, and predicts them from the bins that the stem has to itself.

#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// Each stem's share of the power.
std::vector<Grid> power_shares(std::vector<Grid> magnitudes);

/// A weighted KL-NMF of each stem's magnitudes.
std::vector<Grid> low_rank_models(std::vector<Grid> magnitudes);

/// Each frame of each stem as a weighted mean of itself and of the frames most like it, at its own
/// level (after Rafii and Pardo 2012). An NMF gives a rare note a basis of its own, errors and
/// all; this does not.
std::vector<Grid> similar_frame_models(std::vector<Grid> magnitudes);

}  // namespace stemfill
