#include "separate/factors/place_trust.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/tunable.h"
#include "spatial/arrival_times.h"

namespace stemfill {
namespace {

struct PlaceTrustTuning {
  /// The trust is trust - doubt log u + distance log g + attacks log z - overlap o.
  float trust = tunable("separate.places.trust", 1.28F, 0, 2);
  float doubt = tunable("separate.places.doubt", 0.17F, 0.05, 0.5);
  float distance = tunable("separate.places.distance", 0.3F, 0.05, 0.6);
  float attacks = tunable("separate.places.attacks", 0.19F, 0, 0.4);
  float overlap = tunable("separate.places.overlap", 1.25F, 0, 2);
};
const PlaceTrustTuning kPlaceTrust;

// From the products of any two vectors, the square of their difference.
Grid squared_differences(const Eigen::MatrixXf& products) {
  const Grid squares = products.diagonal().replicate(1, products.cols());
  return (squares + squares.transpose() - 2 * products.array()).max(0);
}

// u.
Grid doubts_of(std::vector<Eigen::MatrixXf> shares, const StereoCells& cells) {
  const Index sources = shares.front().cols();
  const Signal roots = cells.magnitudes().sqrt().reshaped();
  Eigen::MatrixXf sum = Eigen::MatrixXf::Zero(roots.size(), sources);
  Eigen::MatrixXf products = Eigen::MatrixXf::Zero(sources, sources);
  for (Eigen::MatrixXf& own : shares) {
    own.array().colwise() *= roots;
    sum += own;
    products += own.transpose().lazyProduct(own);
  }
  const Grid squares = static_cast<float>(shares.size()) * squared_differences(products);
  return (1 - squared_differences(sum.transpose().lazyProduct(sum)) / (squares + 1e-20F)).max(0);
}

// g.
Grid distances_of(const Eigen::MatrixXf& places) {
  const Eigen::MatrixXf products = 1 - places.transpose().lazyProduct(places).array();
  const Eigen::VectorXf scales = products.diagonal().array().rsqrt();
  return ((scales.asDiagonal() * products * scales.asDiagonal()).array() - 1).max(0);
}

// z.
float separation_of_attacks(const Grid& shares, const StereoCells& cells) {
  const Grid powers = cells.magnitudes().square();
  Grid before = Grid::Constant(powers.rows(), powers.cols(), 1e-20F);
  before.rightCols(powers.cols() - 1) += powers.leftCols(powers.cols() - 1);
  const Signal attacks = (onset_weights(powers, before) * cells.magnitudes().sqrt()).reshaped();
  // A stem's power follows the cube of its share.
  Grid weights = shares.cube() + 1e-12F;
  weights.colwise() *= Signal(attacks / weights.rowwise().sum());
  const auto mean_of = [&](const Signal& values) -> Signal {
    return (weights.colwise() * values).colwise().sum() / (weights.colwise().sum() + 1e-20F);
  };
  const Signal panning = cells.panning().reshaped();
  const Signal means = mean_of(panning);
  const Signal variances = mean_of(panning.square()) - means.square() + 1e-4F;
  float least = std::numeric_limits<float>::max();
  for (Index n = 0; n < means.size(); ++n) {
    for (Index k = 0; k < n; ++k) {
      least = std::min(least, std::pow(means[n] - means[k], 2.0F) / (variances[n] + variances[k]));
    }
  }
  return least;
}

// o.
Grid spectral_overlaps(const Grid& shares, const StereoCells& cells) {
  const Grid powers = cells.magnitudes().square();
  Grid spectra(powers.rows(), shares.cols());
  for (Index n = 0; n < shares.cols(); ++n) {
    spectra.col(n) =
        (powers * shares.col(n).reshaped(powers.rows(), powers.cols())).rowwise().sum() + 1e-20F;
  }
  return Grid::NullaryExpr(shares.cols(), shares.cols(), [&](Index n, Index k) {
    return (1 / spectra.col(n).sum() + 1 / spectra.col(k).sum()) *
           (spectra.col(n).inverse() + spectra.col(k).inverse()).inverse().sum();
  });
}

}  // namespace

Grid pairwise_trust(PlaceFindings found, const StereoCells& cells) {
  constexpr float kFloor = 0.01F;
  Grid trust = kPlaceTrust.trust -
               kPlaceTrust.doubt * (doubts_of(std::move(found.shares), cells) + kFloor).log() +
               kPlaceTrust.distance * (distances_of(found.places.matrix()) + kFloor).log() +
               kPlaceTrust.attacks * std::log(separation_of_attacks(found.mean, cells) + kFloor) -
               kPlaceTrust.overlap * spectral_overlaps(found.mean, cells);
  trust.matrix().diagonal().setOnes();
  return trust.max(0).min(1);
}

}  // namespace stemfill
