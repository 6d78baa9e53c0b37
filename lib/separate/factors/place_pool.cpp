#include "separate/factors/place_pool.h"

#include <algorithm>
#include <utility>

#include "core/tunable.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct PlacePoolTuning {
  /// The logarithm of a fit's weight is this many times its evidence.
  float sharpness = tunable("separate.places.sharpness", 30.0F, 0, 100);
  /// The weight of a grouping beside that of the fit that it starts.
  float grouping = tunable("separate.places.grouping", 1.0F, 0.1, 3);
  /// The trust is trust - doubt log(u + 0.01) + distance log(g + 0.01).
  float trust = tunable("separate.places.trust", 0.45F, 0, 1);
  float doubt = tunable("separate.places.doubt", 0.15F, 0.05, 0.5);
  float distance = tunable("separate.places.distance", 0.3F, 0.05, 0.6);
  /// The least variance of the panning between sources. Hiss around mono sound gives less.
  float least_panning = tunable("separate.places.least_panning", 0.001F, 0.0002, 0.01);
  /// Channels whose panning has this variance in all differ by more than hiss.
  float least_width = tunable("separate.places.least_width", 0.02F, 0.005, 0.1);
  /// A rival must be beaten by the least panning, and by this share of all its variance.
  float margin = tunable("separate.places.margin", 0.04F, 0.01, 0.2);
};
const PlacePoolTuning kPlacePool;

// From the products of any two vectors, the square of their difference.
Grid squared_differences(const Eigen::MatrixXf& products) {
  const Grid squares = products.diagonal().replicate(1, products.cols());
  return (squares + squares.transpose() - 2 * products.array()).max(0);
}

// u. `shares` has, for each fit, a column for each source.
Grid doubts_of(const std::vector<Eigen::MatrixXf>& shares) {
  const Index sources = shares.front().cols();
  Eigen::MatrixXf sum = Eigen::MatrixXf::Zero(shares.front().rows(), sources);
  Eigen::MatrixXf products = Eigen::MatrixXf::Zero(sources, sources);
  for (const Eigen::MatrixXf& own : shares) {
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

}  // namespace

Ensemble pool_by_place(std::vector<Grouping> groupings, const StereoCells& cells,
                       std::uint64_t seed) {
  const Index count = std::ssize(groupings);
  const Index sources = std::ssize(groupings.front().shares);
  const Grid roots = cells.magnitudes().sqrt();
  std::vector<DirectionalFit> fits(count);
  std::vector<Eigen::MatrixXf> shares(count);
  parallel_for(count, [&](Index n) {
    fits[n] = fit_directional_nmf(cells, std::exchange(groupings[n].shares, {}), seed * count + n);
    shares[n].resize(roots.size(), sources);
    for (Index source = 0;
         const Grid& share : fits[n].dictionary.shares(fits[n].activations, sources)) {
      shares[n].col(source++) = (share * roots).reshaped();
    }
  });

  const Signal evidences = Signal::NullaryExpr(count, [&](Index n) { return fits[n].evidence; });
  Signal weights = (kPlacePool.sharpness * (evidences - evidences.maxCoeff())).exp();
  weights /= weights.sum();
  Ensemble ensemble;
  Grid places = Grid::Zero(3, sources);
  for (Index n = 0; n < count; ++n) {
    places += weights[n] * fits[n].dictionary.places;
    // Those that count for little are not worth their time.
    constexpr float kLeastWeight = 0.02F;
    if (weights[n] < kLeastWeight * weights.maxCoeff()) continue;
    ensemble.members.push_back(std::move(groupings[n].dictionary));
    ensemble.weights.push_back(kPlacePool.grouping * weights[n]);
    ensemble.members.push_back(std::move(fits[n].dictionary));
    ensemble.weights.push_back(weights[n]);
  }
  constexpr float kFloor = 0.01F;
  ensemble.trust = (kPlacePool.trust - kPlacePool.doubt * (doubts_of(shares) + kFloor).log() +
                    kPlacePool.distance * (distances_of(places.matrix()) + kFloor).log())
                       .max(0)
                       .min(1);
  ensemble.trust.matrix().diagonal().setOnes();
  return ensemble;
}

// By the variance of the level difference between the sources, with cells weighted by their power.
bool tell_places(const std::vector<Grouping>& groupings, const std::vector<Grid>& rival,
                 const StereoCells& cells) {
  const Grid weights = cells.magnitudes().square() / cells.magnitudes().square().sum();
  const Grid panning = cells.panning() - (weights * cells.panning()).sum();
  const auto explained = [&](const std::vector<Grid>& sources) {
    float variance = 0;
    for (const Grid& share : sources) {
      const float sum = (weights * share * panning).sum();
      variance += sum * sum / ((weights * share).sum() + 1e-20F);
    }
    return variance;
  };
  const float width = (weights * panning.square()).sum();
  if (rival.empty() && width >= kPlacePool.least_width) return true;
  const float least =
      kPlacePool.least_panning + (rival.empty() ? 0 : explained(rival) + kPlacePool.margin * width);
  return std::ranges::any_of(
      groupings, [&](const Grouping& other) { return explained(other.shares) > least; });
}

}  // namespace stemfill
