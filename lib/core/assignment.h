#pragma once

#include <optional>
#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// For each row of `merit`, the column that it gets in the one-to-one pairing of greatest total
/// merit. With more rows than columns, some rows get none. NaN is the worst merit; infinities are
/// allowed.
///
/// This is the Hungarian method (Kuhn, 1955), with shortest augmenting paths: cubic in the size.
std::vector<std::optional<Index>> best_assignment(const Eigen::ArrayXXd& merit);

/// The same where there are at least as many columns as rows, so that each row gets one.
std::vector<Index> matching(const Eigen::ArrayXXd& merit);

}  // namespace stemfill
