#pragma once

#include <vector>

#include "separate/factors/directional_nmf.h"

namespace stemfill {

/// What the fits of a stereo mix found. Shares have a row for each cell and a column for each
/// source.
struct PlaceFindings {
  /// Each fit's shares.
  std::vector<Eigen::MatrixXf> shares;
  /// The weighted means of all shares, and of the places r.
  Grid mean;
  Grid places;
};

/// The trust that sources n and k are told apart, from 0 to 1. It rises with the logarithms of
///
///   1 / u   u is the variance between the fits of the difference of the two shares, over its mean
///           square. Cells count by their magnitude
///   g       (1 - r_n r_k) / sqrt((1 - |r_n|^2) (1 - |r_k|^2)) - 1, which is 0 in one place, and
///           grows as places are further apart and less diffuse
///   z       (p_n - p_k)^2 / (var_n + var_k), for the mean and variance of the panning in a
///   source's
///           attacks. Reverberation gives each held partial a place of its own, which all fits can
///           agree on, but an attack comes from where it was panned. The least z of all pairs
///           counts for each: where one source has two stems, another has none
///
/// It falls with o, the overlap of their power spectra P: the sum over the bands of
/// P_n P_k / (P_n + P_k), over the same for their totals.
Grid pairwise_trust(PlaceFindings found, const StereoCells& cells);

}  // namespace stemfill
