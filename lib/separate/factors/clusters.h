#pragma once

#include <cstdint>
#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// Weighted k-means: the cluster, below `count`, of each column of `points`. Keeps the tightest of
/// `starts` k-means++ starts. Clusters may stay empty if there are too few distinct points.
std::vector<Index> cluster(const Grid& points, const Eigen::ArrayXf& weights, Index count,
                           int starts, std::uint64_t seed);

}  // namespace stemfill
