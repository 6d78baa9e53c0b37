#pragma once

#include <optional>

#include "stemfill/core/array.h"

namespace stemfill {

/// The value that at least this share of `ratios`, and three of them, agree on within 3 dB.
std::optional<float> common_ratio(Eigen::ArrayXf ratios, double share);

}  // namespace stemfill
