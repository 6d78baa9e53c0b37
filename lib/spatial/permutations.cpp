#include "spatial/permutations.h"

#include <algorithm>

#include "core/tunable.h"
#include "stemfill/core/interval.h"

namespace stemfill {
namespace {

struct PermutationTuning {
  /// An order is e times as probable for each 1 / sharpness by which it correlates better.
  float sharpness = tunable("separate.array.sharpness", 10.0F, 3, 40);
  /// What is added to the correlation of the order given.
  float lead = tunable("separate.array.lead", 0.1F, 0, 0.5);
};
const PermutationTuning kPermutation;

// The shares of the power, less their means, with a norm of 1 in each bin: frames x (bins x
// sources).
Eigen::MatrixXf power_ratios(const std::vector<Grid>& powers, const Grid& total) {
  const Index sources = std::ssize(powers);
  Eigen::MatrixXf ratios(total.cols(), total.rows() * sources);
  for (Index j = 0; j < sources; ++j) {
    Grid own = powers[j] / total;
    own.colwise() -= Signal(own.rowwise().mean());
    for (Index bin = 0; bin < own.rows(); ++bin) ratios.col(bin * sources + j) = own.row(bin);
  }
  for (Index bin = 0; bin < total.rows(); ++bin) {
    auto own = ratios.middleCols(bin * sources, sources);
    own /= own.norm() + 1e-4F;
  }
  return ratios;
}

// Sinkhorn's iteration makes each bin's odds doubly stochastic. They are (sources x bins) x
// sources.
void balance_odds(Grid& odds) {
  constexpr int kRounds = 6;
  const Index sources = odds.cols();
  for (int round = 0; round < kRounds; ++round) {
    auto by_bin = odds.reshaped(sources, Eigen::AutoSize);
    by_bin.rowwise() /= (by_bin.colwise().sum() + 1e-30F).eval();
    odds.colwise() /= Signal(odds.rowwise().sum());
  }
}

}  // namespace

Permutations permutations_of(const std::vector<Grid>& powers) {
  constexpr Index kBand = 16;  // bins; a bin's neighbours are those of its band and the two beside
  constexpr int kGlobalRounds = 3;
  constexpr int kRounds = 5;
  const Index sources = std::ssize(powers);
  const Index bins = powers[0].rows();
  const Index bands = ceil_div(bins, kBand);
  Grid total = Grid::Constant(bins, powers[0].cols(), 1e-12F);
  for (const Grid& power : powers) total += power;
  const Eigen::MatrixXf ratios = power_ratios(powers, total);
  const Signal weights =
      total.rowwise().mean().sqrt().sqrt().transpose().replicate(sources, 1).reshaped();
  const auto columns_of = [&](Index band) {
    return Interval{band * kBand * sources, std::min((band + 1) * kBand, bins) * sources};
  };

  const Grid given = Eigen::MatrixXf::Identity(sources, sources).replicate(bins, 1);
  Grid odds = given;
  Grid correlations(odds.rows(), sources);
  std::vector<Eigen::MatrixXf> sums(bands);
  for (int round = 0; round < kRounds; ++round) {
    const Eigen::MatrixXf weighted = odds.colwise() * weights;
    Eigen::MatrixXf whole = Eigen::MatrixXf::Zero(ratios.rows(), sources);
    for (Index band = 0; band < bands; ++band) {
      const Interval own = columns_of(band);
      whole += sums[band] =
          ratios.middleCols(own.start, own.size()) * weighted.middleRows(own.start, own.size());
    }
    for (Index band = 0; band < bands; ++band) {
      const Interval near = Interval{band, band + 1}.widened(1).within({0, bands});
      Eigen::MatrixXf centroids = whole / weights.sum();
      if (round >= kGlobalRounds) {
        const float weight =
            Interval{columns_of(near.start).start, columns_of(near.end - 1).end}.of(weights).sum();
        for (Index n = near.start; n < near.end; ++n) centroids += sums[n] / weight;
      }
      const Interval own = columns_of(band);
      correlations.middleRows(own.start, own.size()) =
          ratios.middleCols(own.start, own.size()).transpose() * centroids.normalized();
    }
    odds = kPermutation.sharpness * (sources * correlations + kPermutation.lead * given);
    odds = (odds.colwise() - Signal(odds.rowwise().maxCoeff())).max(-30).exp();
    balance_odds(odds);
  }

  Permutations found{Grid(bins, sources * sources),
                     ((odds * correlations).colwise() * weights).sum() / weights.mean() /
                         static_cast<float>(bins)};
  for (Index n = 0; n < sources; ++n) {
    found.probabilities.middleCols(n * sources, sources) =
        odds.col(n).reshaped(sources, bins).transpose();
  }
  return found;
}

}  // namespace stemfill
