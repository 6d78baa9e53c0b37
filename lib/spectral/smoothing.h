#pragma once

#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// The weighted mean of each value and its neighbours. Each list gives the weights at distances 0,
/// 1, 2 ... along the bins or along the frames; past an edge, the nearest value repeats.
Grid smoothed(const Grid& values, const std::vector<float>& along_bins,
              const std::vector<float>& along_frames);

/// The same for a Gaussian with these standard deviations.
Grid gaussian_smoothed(const Grid& values, float bins, float frames);

}  // namespace stemfill
