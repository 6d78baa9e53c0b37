#include "separate/factors/place_pool.h"

#include <utility>

#include "core/tunable.h"
#include "separate/factors/place_trust.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct PlacePoolTuning {
  /// The logarithm of a fit's weight is this many times its evidence.
  float sharpness = tunable("separate.places.sharpness", 30.0F, 0, 100);
  /// The weight of a grouping beside that of the fit that it starts.
  float grouping = tunable("separate.places.grouping", 1.0F, 0.1, 3);
};
const PlacePoolTuning kPlacePool;

}  // namespace

Eigen::MatrixXf columns_of(const std::vector<Grid>& shares) {
  Eigen::MatrixXf columns(shares.front().size(), shares.size());
  for (Index n = 0; const Grid& share : shares) columns.col(n++) = share.reshaped();
  return columns;
}

Ensemble pool_by_place(std::vector<Grouping> groupings, const StereoCells& cells,
                       std::uint64_t seed) {
  const Index count = std::ssize(groupings);
  const Index sources = std::ssize(groupings.front().shares);
  std::vector<DirectionalFit> fits(count);
  PlaceFindings found{.shares = std::vector<Eigen::MatrixXf>(count),
                      .mean = Grid::Zero(cells.magnitudes().size(), sources),
                      .places = Grid::Zero(3, sources)};
  parallel_for(count, [&](Index n) {
    fits[n] = fit_directional_nmf(cells, groupings[n].shares, seed * count + n);
    found.shares[n] = columns_of(fits[n].dictionary.shares(fits[n].activations, sources));
  });

  const Signal evidences = Signal::NullaryExpr(count, [&](Index n) { return fits[n].evidence; });
  Signal weights = (kPlacePool.sharpness * (evidences - evidences.maxCoeff())).exp();
  weights /= weights.sum();
  Ensemble ensemble;
  for (Index n = 0; n < count; ++n) {
    found.places += weights[n] * fits[n].dictionary.places;
    found.mean += weights[n] / 2 * (columns_of(groupings[n].shares) + found.shares[n]).array();
    // Those that count for little are not worth their time.
    constexpr float kLeastWeight = 0.02F;
    if (weights[n] < kLeastWeight * weights.maxCoeff()) continue;
    ensemble.members.push_back(std::move(groupings[n].dictionary));
    ensemble.weights.push_back(kPlacePool.grouping * weights[n]);
    ensemble.members.push_back(std::move(fits[n].dictionary));
    ensemble.weights.push_back(weights[n]);
  }
  ensemble.trust = pairwise_trust(std::move(found), cells);
  return ensemble;
}

}  // namespace stemfill
