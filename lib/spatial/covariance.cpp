#include "spatial/covariance.h"

#include <algorithm>

namespace stemfill {

SpatialCovariance::SpatialCovariance(Index bins) : entries_(Grid::Zero(bins, 4)) {
  entries_.leftCols(2) = 1;
}

Eigen::Matrix2cf SpatialCovariance::at(Index bin) const {
  const Complex cross(entries_(bin, 2), entries_(bin, 3));
  return Eigen::Matrix2cf{{entries_(bin, 0), cross}, {std::conj(cross), entries_(bin, 1)}};
}

void CovarianceEstimator::add(const Eigen::Ref<const Eigen::ArrayXcf>& left,
                              const Eigen::Ref<const Eigen::ArrayXcf>& right,
                              const Eigen::Ref<const Signal>& weights) {
  for (Index bin = 0; bin < sums_.rows(); ++bin) {
    const Complex a = left[bin];
    const Complex b = right[bin];
    const float weight = weights[bin];
    sums_(bin, 0) += weight * (a.real() * a.real() + a.imag() * a.imag());
    sums_(bin, 1) += weight * (b.real() * b.real() + b.imag() * b.imag());
    sums_(bin, 2) += weight * (a.real() * b.real() + a.imag() * b.imag());
    sums_(bin, 3) += weight * (a.imag() * b.real() - a.real() * b.imag());
  }
}

SpatialCovariance CovarianceEstimator::estimate(const Options& options) const {
  constexpr float kSilence = 1e-20F;
  const auto trace = [](const Grid& matrices) -> Signal {
    return matrices.col(0) + matrices.col(1);
  };
  Grid sums = sums_;
  sums.leftCols(2) += kSilence;
  if (options.compression != 0) sums.colwise() /= trace(sums).pow(options.compression).eval();

  const Index bins = sums.rows();
  SpatialCovariance covariance;
  Grid& entries = covariance.entries_;
  entries = options.smoothing.front() * sums;
  for (Index lag = 1; lag < std::min(std::ssize(options.smoothing), bins); ++lag) {
    entries.topRows(bins - lag) += options.smoothing[lag] * sums.bottomRows(bins - lag);
    entries.bottomRows(bins - lag) += options.smoothing[lag] * sums.topRows(bins - lag);
  }
  entries.colwise() *= (2 * (1 - options.loading) / trace(entries)).eval();
  entries.leftCols(2) += options.loading;
  return covariance;
}

}  // namespace stemfill
