#include "separate/factors/place_pool.h"

#include <algorithm>
#include <cmath>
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
  /// The least variance of the panning between sources. Hiss around mono sound gives less.
  float least_panning = tunable("separate.places.least_panning", 0.001F, 0.0002, 0.01);
  /// Channels whose panning has this variance in all differ by more than hiss.
  float least_width = tunable("separate.places.least_width", 0.02F, 0.005, 0.1);
  /// The weight of d beside a and c, in support_for().
  float advantage = tunable("separate.places.advantage", 8.0F, 0, 20);
  /// In a mix so dry that a grouping explains this share of the panning, places do not mislead, and
  /// a split whose d is below minus the margin has no support.
  float dry_share = tunable("separate.places.dry_share", 0.5F, 0.2, 1);
  float margin = tunable("separate.places.margin", 0.04F, 0.01, 0.2);
};
const PlacePoolTuning kPlacePool;

// A column for each source.
Eigen::MatrixXf columns_of(const std::vector<Grid>& shares) {
  Eigen::MatrixXf columns(shares.front().size(), shares.size());
  for (Index n = 0; const Grid& share : shares) columns.col(n++) = share.reshaped();
  return columns;
}

// The product of two such columns is their correlation, under `weights` that sum to 1.
Eigen::MatrixXf standardised(Eigen::MatrixXf columns, const Signal& weights) {
  for (auto column : columns.colwise()) {
    column = weights.sqrt() * (column.array() - column.dot(weights.matrix()));
    column.normalize();
  }
  return columns;
}

// a.
float agreement_of(const std::vector<Grid>& shares, const std::vector<Grouping>& groupings,
                   const Signal& weights) {
  const Eigen::MatrixXf own = standardised(columns_of(shares), weights);
  float sum = 0;
  for (const Grouping& other : groupings) {
    const Eigen::MatrixXf correlations =
        own.transpose().lazyProduct(standardised(columns_of(other.shares), weights));
    sum += correlations.rowwise().maxCoeff().minCoeff();
  }
  return sum / static_cast<float>(groupings.size());
}

// c.
float concurrence_of(const std::vector<Grid>& shares, const StereoCells& cells) {
  Eigen::MatrixXf envelopes(cells.frames(), shares.size());
  for (Index n = 0; const Grid& share : shares) {
    envelopes.col(n++) = (share * cells.magnitudes()).colwise().sum();
  }
  envelopes = standardised(
      envelopes, Signal::Constant(cells.frames(), 1 / static_cast<float>(cells.frames())));
  return envelopes.transpose().lazyProduct(envelopes).minCoeff();
}

// The variance of the panning, with cells weighted by their power.
class PanningVariance {
 public:
  explicit PanningVariance(const StereoCells& cells)
      : weights_(cells.magnitudes().square() / cells.magnitudes().square().sum()),
        deviations_(cells.panning() - (weights_ * cells.panning()).sum()) {}

  [[nodiscard]] const Grid& weights() const { return weights_; }
  [[nodiscard]] float total() const { return (weights_ * deviations_.square()).sum(); }

  // The part that is between the sources' means.
  [[nodiscard]] float explained_by(const std::vector<Grid>& shares) const {
    float variance = 0;
    for (const Grid& share : shares) {
      const float sum = (weights_ * share * deviations_).sum();
      variance += sum * sum / ((weights_ * share).sum() + 1e-20F);
    }
    return variance;
  }

  [[nodiscard]] float most_explained_by(const std::vector<Grouping>& groupings) const {
    float most = 0;
    for (const Grouping& grouping : groupings) most = std::max(most, explained_by(grouping.shares));
    return most;
  }

 private:
  Grid weights_;
  Grid deviations_;
};

}  // namespace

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
  ensemble.trust = trust_in_places(std::move(found), cells);
  return ensemble;
}

bool tell_places(const std::vector<Grouping>& groupings, const StereoCells& cells) {
  const PanningVariance variance(cells);
  return variance.total() >= kPlacePool.least_width ||
         variance.most_explained_by(groupings) > kPlacePool.least_panning;
}

float support_for(const std::vector<Grid>& shares, const std::vector<Grouping>& groupings,
                  const StereoCells& cells) {
  const PanningVariance variance(cells);
  const float most = variance.most_explained_by(groupings) / variance.total();
  const float advantage = variance.explained_by(shares) / variance.total() - most;
  if (most > kPlacePool.dry_share && advantage < -kPlacePool.margin) return -HUGE_VALF;
  return agreement_of(shares, groupings, variance.weights().reshaped()) +
         concurrence_of(shares, cells) + kPlacePool.advantage * advantage;
}

}  // namespace stemfill
