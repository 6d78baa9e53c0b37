#include "factor/matrix/column_units.h"

#include <algorithm>

namespace stemfill {
namespace {

// Fewer cells understate a column's range, so the origin keeps further below them.
constexpr double kCellsForRange = 8;

// The mean weighted by size: unlike the plain mean, it does not inflate a column of mostly zeros.
// Not a number if all are zero.
auto typical_size(const auto& sizes) { return sizes.square().sum() / sizes.sum(); }

}  // namespace

Eigen::Array<float, 1, Eigen::Dynamic> fold_units(const PartialMatrix& shown) {
  Eigen::Array<float, 1, Eigen::Dynamic> units(shown.values.cols());
  for (Index column = 0; column < units.size(); ++column) {
    const float size = typical_size(shown.values.col(column));
    units[column] = size > 0 ? size : 1;
  }
  return units;
}

NmfResult factorize_fold(const PartialMatrix& shown, const NmfOptions& options,
                         const Progress& progress) {
  const auto units = fold_units(shown);
  NmfResult fit = factorize(shown.values.rowwise() / units, shown.weights, options, {}, progress);
  fit.factors.activations.rowwise() *= units;
  return fit;
}

ColumnUnits::ColumnUnits(const Eigen::ArrayXXd& values, const Grid& weights)
    : origins_(values.cols()), units_(values.cols()) {
  for (Index column = 0; column < values.cols(); ++column) {
    const auto is_seen = weights.col(column) > 0;
    const double high = is_seen.select(values.col(column), 0).maxCoeff();
    const double low = is_seen.select(values.col(column), high).minCoeff();
    // A column such as air pressure varies little beside its level, and a model of the level
    // would miss all of that. Others keep their zero, and with it their nonnegative rank.
    const double margin = std::max(1.0, kCellsForRange / static_cast<double>(is_seen.count()));
    const double origin = std::max(0.0, low - margin * margin * (high - low));
    origins_[column] = origin;
    units_[column] = 0;
    if (high == origin) continue;
    const Eigen::ArrayXd shares = is_seen.select(values.col(column) - origin, 0) / (high - origin);
    units_[column] = (high - origin) * typical_size(shares);
  }
}

PartialMatrix ColumnUnits::measure(const Eigen::ArrayXXd& values, const Grid& weights) const {
  const PerColumn divisors = (units_ > 0).select(units_, 1);
  const Grid measured = ((values.rowwise() - origins_).rowwise() / divisors).cast<float>();
  return {(weights > 0).select(measured, 0), weights};
}

Eigen::ArrayXXd ColumnUnits::restore(const Grid& estimate) const {
  return (estimate.cast<double>().rowwise() * units_).rowwise() + origins_;
}

Factors ColumnUnits::restore(const Factors& factors) const {
  Factors restored{factors.bases, factors.activations.rowwise() * units_.cast<float>()};
  if ((origins_ == 0).all()) return restored;
  const Index rank = factors.bases.cols();
  restored.bases.conservativeResize(Eigen::NoChange, rank + 1);
  restored.bases.col(rank) = 1;
  restored.activations.conservativeResize(rank + 1, Eigen::NoChange);
  restored.activations.row(rank) = origins_.cast<float>();
  return restored;
}

}  // namespace stemfill
