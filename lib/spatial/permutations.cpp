#include "spatial/permutations.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/assignment.h"
#include "core/tunable.h"
#include "spatial/arrival_times.h"
#include "spatial/loud_partials.h"
#include "stemfill/core/interval.h"

namespace stemfill {
namespace {

// The weight of each term in the score: a log odds for a correlation of 1.
struct PermutationTuning {
  /// Of the place, in the first round, when no other bin has an order yet,
  float first_place = tunable("separate.array.first_place", 10.0F, 3, 30);
  /// and in the others.
  float place = tunable("separate.array.place", 4.5F, 1, 15);
  /// Of the attacks in the bins around.
  float band = tunable("separate.array.band", 4.5F, 1, 15);
  /// Of those in all bins.
  float whole = tunable("separate.array.whole", 1.4F, 0, 5);
  /// Of the shares in the next bins.
  float neighbours = tunable("separate.array.neighbours", 1.4F, 0, 5);
  /// Of the other loud partials, in the last round.
  float partials = tunable("separate.array.partials", 1.8F, 0, 5);
  /// Of the order given.
  float lead = tunable("separate.array.lead", 0.1F, 0, 1);
};
const PermutationTuning kPermutation;

// Matrices with a row, or a column, for each source of each bin: source j of bin f is f * N + j.
using Matrix = Eigen::MatrixXf;

// Has a row for each frame.
Matrix by_bin(const std::vector<Grid>& grids) {
  const Index sources = std::ssize(grids);
  Matrix all(grids[0].cols(), grids[0].rows() * sources);
  for (Index j = 0; j < sources; ++j) {
    all(Eigen::indexing::all, Eigen::seqN(j, grids[j].rows(), sources)) =
        grids[j].transpose().eval();
  }
  return all;
}

// Sinkhorn's iteration makes each bin's odds doubly stochastic. With the factor N / (N - 1) that
// gives the marginals over all N! orders: exactly for N = 2, and otherwise to first order.
Matrix marginals_of(const Matrix& scores) {
  constexpr int kRounds = 12;
  const auto sources = static_cast<float>(scores.cols());
  Grid odds = sources / (sources - 1) * (scores.colwise() - scores.rowwise().maxCoeff());
  odds = odds.max(-30).exp();
  for (int round = 0; round < kRounds; ++round) {
    auto by_source = odds.reshaped(scores.cols(), Eigen::AutoSize);
    by_source.rowwise() /= (by_source.colwise().sum() + 1e-30F).eval();
    odds.colwise() /= Signal(odds.rowwise().sum());
  }
  return odds;
}

// The terms of the score, each with a column for each n. `odds` are the probabilities less 1 / N.
class OrderScores {
 public:
  OrderScores(const std::vector<Grid>& powers, const std::vector<Grid>& places)
      : sources_(std::ssize(powers)),
        bins_(powers[0].rows()),
        attacks_(by_bin(powers)),
        partials_(attacks_, sources_),
        power_(attacks_.colwise().mean().reshaped(sources_, bins_).colwise().sum().transpose()),
        weights_((power_ + 1e-20F).sqrt().sqrt()),
        place_(bins_ * sources_, sources_) {
    shares_nearby_.fill(Matrix::Zero(bins_ * sources_, sources_));
    attacks_nearby_ = shares_nearby_;
    const float silence = 1e-7F * power_.mean() + 1e-20F;
    Nearby shares;
    Matrix nearness(attacks_.rows(), sources_);
    for (Index bin = 0; bin < bins_; ++bin) {
      auto own = attacks_.middleCols(bin * sources_, sources_).array();
      const Signal total = own.rowwise().sum() + 1e-30F;
      std::ranges::rotate(shares, shares.end() - 1);
      shares[0] = (own.colwise() / total - 1.0F / size()).colwise() * total.sqrt().sqrt();
      shares[0] /= shares[0].norm() + 1e-12F;

      own = attack_weights(own, 1e-5F * power_[bin] + silence) * (own.colwise() / total);
      for (Index n = 0; n < sources_; ++n) nearness.col(n) = places[n].row(bin) - 1.0F / size();
      const float norm = std::sqrt(own.square().sum() + 0.1F);
      const float count = own.sum() + kPriorAttacks;
      own = (own.colwise() - Signal(own.rowwise().mean())) / norm;
      rows_of(place_, bin) = norm / count * own.matrix().transpose().lazyProduct(nearness);
      for (Index step = 0; step <= std::min(kPartialReach, bin); ++step) {
        rows_of(attacks_nearby_[step], bin) = own.matrix().transpose().lazyProduct(
            attacks_.middleCols((bin - step) * sources_, sources_));
        if (step == 0) continue;
        rows_of(shares_nearby_[step], bin) = shares[0].transpose().lazyProduct(shares[step]);
      }
    }
    Matrix sums = Matrix::Zero(sources_, sources_);
    for (Index bin = 0; bin < bins_; ++bin) sums += weights_[bin] * rows_of(place_, bin);
    place_ = place_(Eigen::indexing::all, matching(sums.cast<double>() / weights_.sum())).eval();
  }

  [[nodiscard]] float size() const { return static_cast<float>(sources_); }
  [[nodiscard]] const Matrix& place() const { return place_; }
  [[nodiscard]] const LoudPartials& partials() const { return partials_; }

  // Those in the bins of its band and the two beside, and `of_whole` times those in all bins.
  [[nodiscard]] Matrix attacks(const Matrix& odds, float of_whole) const {
    const Index bands = ceil_div(bins_, kBand);
    const auto attacks_of = [&](Interval bins) {
      return attacks_.middleCols(bins.start * sources_, bins.size() * sources_);
    };
    const Matrix weighted = weigh(odds);
    std::vector<Matrix> sums(bands);
    Matrix whole = Matrix::Zero(attacks_.rows(), sources_);
    for (Index band = 0; band < bands; ++band) {
      const Interval bins = bins_of({band, band + 1});
      whole += sums[band] = attacks_of(bins) * rows_of(weighted, bins.start, bins.size());
    }
    whole *= of_whole / (whole.norm() + 1e-20F);
    Matrix scores(odds.rows(), sources_);
    for (Index band = 0; band < bands; ++band) {
      const Interval around = Interval{band - 1, band + 2}.within({0, bands});
      const float scale = 1 / weight_around(band);
      Matrix centroids = whole;
      for (Index n = around.start; n < around.end; ++n) centroids += scale * sums[n];
      const Interval bins = bins_of({band, band + 1});
      rows_of(scores, bins.start, bins.size()) = attacks_of(bins).transpose() * centroids;
    }
    return scores;
  }

  // The part of attacks(odds, 0) that comes from the bins of a bin's own partial.
  [[nodiscard]] Matrix own_attacks(const Matrix& odds) const {
    Matrix scores = sums_over(attacks_nearby_, weigh(odds));
    for (Index bin = 0; bin < bins_; ++bin) rows_of(scores, bin) /= weight_around(bin / kBand);
    return scores;
  }

  [[nodiscard]] Matrix neighbours(const Matrix& odds) const {
    Matrix scores = sums_over(shares_nearby_, weigh(odds));
    for (Index bin = 0; bin < bins_; ++bin) {
      const Interval around = Interval{bin, bin + 1}.widened(kPartialReach).within({0, bins_});
      rows_of(scores, bin) /= around.of(weights_).sum();
    }
    return scores;
  }

  // The expected score of each bin's order.
  [[nodiscard]] Signal expected(const Matrix& scores, const Matrix& odds) const {
    const Signal rows = scores.cwiseProduct(odds).rowwise().sum();
    return rows.reshaped(sources_, bins_).colwise().sum();
  }

  [[nodiscard]] float mean_by_power(const Signal& values) const {
    return (values * power_).sum() / (power_.sum() + 1e-30F);
  }

 private:
  static constexpr Index kBand = 16;         // bins
  static constexpr float kPriorAttacks = 4;  // that come from no place

  // Something of each bin and those 0, 1, 2 and 3 below it.
  using Nearby = std::array<Matrix, kPartialReach + 1>;

  [[nodiscard]] Interval bins_of(Interval bands) const {
    return Interval{bands.start * kBand, bands.end * kBand}.within({0, bins_});
  }

  [[nodiscard]] float weight_around(Index band) const {
    return bins_of({band - 1, band + 2}).of(weights_).sum();
  }

  [[nodiscard]] Matrix sums_over(const Nearby& correlations, const Matrix& weighted) const {
    Matrix sums = Matrix::Zero(weighted.rows(), sources_);
    for (Index bin = 0; bin < bins_; ++bin) {
      for (Index step = 0; step <= std::min(kPartialReach, bin); ++step) {
        const auto own = rows_of(correlations[step], bin);
        rows_of(sums, bin) += own.lazyProduct(rows_of(weighted, bin - step));
        if (step == 0) continue;
        rows_of(sums, bin - step) += own.transpose().lazyProduct(rows_of(weighted, bin));
      }
    }
    return sums;
  }

  template <class Rows>
  [[nodiscard]] Eigen::Block<Rows> rows_of(Rows& matrix, Index bin, Index count = 1) const {
    return matrix.middleRows(bin * sources_, count * sources_);
  }

  [[nodiscard]] Matrix weigh(const Matrix& odds) const {
    return odds.array().colwise() * Signal(weights_.transpose().replicate(sources_, 1).reshaped());
  }

  static Grid attack_weights(const Grid& powers, float floor) {
    Grid before = Grid::Constant(powers.rows(), powers.cols(), floor);
    before.bottomRows(powers.rows() - 1) += powers.topRows(powers.rows() - 1);
    return onset_weights(powers, before);
  }

  Index sources_;
  Index bins_;
  Matrix attacks_;  // less their mean over the sources, with a norm of about 1 in each bin
  LoudPartials partials_;
  Signal power_;    // of each bin
  Signal weights_;  // of each bin, in what it says of others
  Matrix place_;
  Nearby shares_nearby_;  // correlations between the bins' sources
  Nearby attacks_nearby_;
};

}  // namespace

Permutations permutations_of(const std::vector<Grid>& powers, const std::vector<Grid>& places) {
  constexpr int kRounds = 3;
  const Index sources = std::ssize(powers);
  const Index bins = powers[0].rows();
  const OrderScores terms(powers, places);
  const Matrix given = kPermutation.lead * Matrix::Identity(sources, sources).replicate(bins, 1);
  const auto odds_of = [&](const Matrix& scores) -> Matrix {
    return marginals_of(scores).array() - 1 / terms.size();
  };
  const auto scores_of = [&](const Matrix& odds, const Matrix& attacks) -> Matrix {
    return given + kPermutation.place * terms.place() + kPermutation.band * attacks +
           kPermutation.neighbours * terms.neighbours(odds);
  };
  Matrix odds = odds_of(given + kPermutation.first_place * terms.place());
  for (int round = 0; round < kRounds; ++round) {
    odds = odds_of(scores_of(odds, terms.attacks(odds, kPermutation.whole / kPermutation.band)));
  }

  // A loud partial outweighs its band, and would be sure of whatever order it has.
  const Matrix others = terms.attacks(odds, 0) - terms.own_attacks(odds);
  const Matrix partials = terms.partials().votes(odds);
  const Matrix scores = scores_of(odds, others) + kPermutation.partials * partials;
  const Grid probabilities = marginals_of(scores);
  odds = probabilities - 1 / terms.size();
  Permutations found{
      .probabilities = Grid(bins, sources * sources),
      .evidence = terms.mean_by_power(terms.expected(scores, odds)),
      .support = terms.mean_by_power(terms.expected(terms.place() + others + partials, odds)),
      .placed = terms.expected(terms.place(), odds),
      .lockstep = terms.partials().lockstep()};
  for (Index n = 0; n < sources; ++n) {
    found.probabilities.middleCols(n * sources, sources) =
        probabilities.col(n).reshaped(sources, bins).transpose();
  }
  return found;
}

}  // namespace stemfill
