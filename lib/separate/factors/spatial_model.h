#pragma once

// With a spatial covariance for each source, the Wiener filter also cancels between two channels,
// which a mask cannot. Where sources share a position it is the mask.

#include <vector>

#include "separate/training_set.h"
#include "spatial/covariance.h"

namespace stemfill {

/// Each source's spatial covariance in a stereo `mixture`, whose bins are `bin_spacing` Hz apart.
/// `masks` give each source's share of the power.
std::vector<SpatialCovariance> fit_spatial_covariances(const Spectrograms& mixture,
                                                       const std::vector<Grid>& masks,
                                                       double bin_spacing);

/// Each source's part of a stereo `mixture`, by the multichannel Wiener filter.
std::vector<Spectrograms> wiener_estimates(const Spectrograms& mixture,
                                           const std::vector<Grid>& masks,
                                           const std::vector<SpatialCovariance>& covariances);

}  // namespace stemfill
