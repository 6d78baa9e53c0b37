#include "factor/matrix/stray_values.h"

#include <algorithm>

namespace stemfill {
namespace {

constexpr double kStrayRatio = 10;
constexpr Index kFewestPeers = 8;

// The largest positive entry once the top one, and another 2%, are set aside; 0 if there is none.
double usual_top(const Eigen::ArrayXd& entries) {
  std::vector<double> positive;
  std::ranges::copy_if(entries, std::back_inserter(positive), [](double one) { return one > 0; });
  if (positive.size() < 2) return 0;
  const auto top = positive.begin() + 1 + std::ssize(positive) / 50;
  std::ranges::nth_element(positive, top, std::greater());
  return *top;
}

}  // namespace

std::vector<Index> find_stray_values(const Eigen::ArrayXXd& values, const Grid& weights) {
  Eigen::ArrayXXd heights = (weights > 0).select(values, 0);
  for (auto column : heights.colwise()) {
    if ((column > 0).count() < kFewestPeers) {
      column.setZero();
    } else {
      column /= usual_top(column);
    }
  }
  std::vector<Index> strays;
  for (Index row = 0; row < heights.rows(); ++row) {
    if (heights.row(row).maxCoeff() <= kStrayRatio) continue;
    const double limit = kStrayRatio * usual_top(heights.row(row));
    for (Index column = 0; column < heights.cols() && limit > 0; ++column) {
      if (heights(row, column) > std::max(limit, kStrayRatio)) {
        strays.push_back(column * heights.rows() + row);
      }
    }
  }
  std::ranges::sort(strays);
  return strays;
}

}  // namespace stemfill
