#include "factor/product.h"

#include <algorithm>

#include "stemfill/core/parallel.h"

namespace stemfill {

Grid parallel_product(const Eigen::Ref<const Grid>& left, const Eigen::Ref<const Grid>& right) {
  Grid result(left.rows(), right.cols());
  const Index grain = std::max<Index>(96, (1 << 16) / std::max<Index>(result.rows(), 1));
  parallel_chunks(result.cols(), grain, [&](Index first, Index count) {
    store_product(plan_product(left, right.middleCols(first, count)), result.col(first).data());
  });
  return result;
}

}  // namespace stemfill
