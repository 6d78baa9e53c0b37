#include "spatial/permutations.h"

#include <algorithm>
#include <array>

#include "core/assignment.h"
#include "core/tunable.h"
#include "spatial/arrival_times.h"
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
        power_(attacks_.colwise().mean().reshaped(sources_, bins_).colwise().sum().transpose()),
        weights_((power_ + 1e-20F).sqrt().sqrt()),
        place_(bins_ * sources_, sources_) {
    for (Matrix& correlations : next_) correlations.setZero(bins_ * sources_, sources_);
    const float silence = 1e-7F * power_.mean() + 1e-20F;
    std::array<Matrix, kReach + 1> shares;
    Matrix nearness(attacks_.rows(), sources_);
    for (Index bin = 0; bin < bins_; ++bin) {
      auto own = attacks_.middleCols(bin * sources_, sources_).array();
      const Signal total = own.rowwise().sum() + 1e-30F;
      std::ranges::rotate(shares, shares.end() - 1);
      shares[0] = (own.colwise() / total - 1.0F / size()).colwise() * total.sqrt().sqrt();
      shares[0] /= shares[0].norm() + 1e-12F;
      for (Index step = 1; step <= std::min(kReach, bin); ++step) {
        rows_of(next_[step - 1], bin) = shares[0].transpose().lazyProduct(shares[step]);
      }

      own = attack_weights(own, 1e-5F * power_[bin] + silence) * (own.colwise() / total);
      for (Index n = 0; n < sources_; ++n) nearness.col(n) = places[n].row(bin) - 1.0F / size();
      const float norm = std::sqrt(own.square().sum() + 0.1F);
      const float count = own.sum() + kPriorAttacks;
      own = (own.colwise() - Signal(own.rowwise().mean())) / norm;
      rows_of(place_, bin) = norm / count * own.matrix().transpose().lazyProduct(nearness);
    }
    Matrix sums = Matrix::Zero(sources_, sources_);
    for (Index bin = 0; bin < bins_; ++bin) sums += weights_[bin] * rows_of(place_, bin);
    place_ = place_(Eigen::indexing::all, matching(sums.cast<double>() / weights_.sum())).eval();
  }

  [[nodiscard]] float size() const { return static_cast<float>(sources_); }
  [[nodiscard]] const Signal& power() const { return power_; }
  [[nodiscard]] const Matrix& place() const { return place_; }

  // The bins around are those of its band and the two beside.
  [[nodiscard]] Matrix attacks(const Matrix& odds) const {
    constexpr Index kBand = 16;
    const Index bands = ceil_div(bins_, kBand);
    const auto bins_of = [&](Interval own) {
      return Interval{own.start * kBand, own.end * kBand}.within({0, bins_});
    };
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
    whole *= kPermutation.whole / (whole.norm() + 1e-20F);
    Matrix scores(odds.rows(), sources_);
    for (Index band = 0; band < bands; ++band) {
      const Interval around = Interval{band - 1, band + 2}.within({0, bands});
      const float scale = kPermutation.band / bins_of(around).of(weights_).sum();
      Matrix centroids = whole;
      for (Index n = around.start; n < around.end; ++n) centroids += scale * sums[n];
      const Interval bins = bins_of({band, band + 1});
      rows_of(scores, bins.start, bins.size()) = attacks_of(bins).transpose() * centroids;
    }
    return scores;
  }

  [[nodiscard]] Matrix neighbours(const Matrix& odds) const {
    const Matrix weighted = weigh(odds);
    Matrix scores = Matrix::Zero(odds.rows(), sources_);
    for (Index bin = 0; bin < bins_; ++bin) {
      for (Index step = 1; step <= std::min(kReach, bin); ++step) {
        const auto correlations = rows_of(next_[step - 1], bin);
        rows_of(scores, bin) += correlations.lazyProduct(rows_of(weighted, bin - step));
        rows_of(scores, bin - step) += correlations.transpose().lazyProduct(rows_of(weighted, bin));
      }
    }
    for (Index bin = 0; bin < bins_; ++bin) {
      const Interval around = Interval{bin, bin + 1}.widened(kReach).within({0, bins_});
      rows_of(scores, bin) *= kPermutation.neighbours / around.of(weights_).sum();
    }
    return scores;
  }

 private:
  static constexpr Index kReach = 3;         // bins on each side that are neighbours
  static constexpr float kPriorAttacks = 4;  // that come from no place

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
  Signal power_;    // of each bin
  Signal weights_;  // of each bin, in what it says of others
  Matrix place_;
  std::array<Matrix, kReach> next_;  // correlations with the sources 1, 2 and 3 bins below
};

}  // namespace

Permutations permutations_of(const std::vector<Grid>& powers, const std::vector<Grid>& places) {
  constexpr int kRounds = 4;
  const Index sources = std::ssize(powers);
  const Index bins = powers[0].rows();
  const OrderScores terms(powers, places);
  const Matrix given = kPermutation.lead * Matrix::Identity(sources, sources).replicate(bins, 1);
  Matrix scores = given + kPermutation.first_place * terms.place();
  for (int round = 0; round < kRounds; ++round) {
    const Matrix odds = marginals_of(scores).array() - 1 / terms.size();
    scores =
        given + kPermutation.place * terms.place() + terms.attacks(odds) + terms.neighbours(odds);
  }

  const Grid probabilities = marginals_of(scores);
  const Signal expected = ((probabilities - 1 / terms.size()) * scores.array()).rowwise().sum();
  const Signal by_bins = expected.reshaped(sources, bins).colwise().sum();
  Permutations found{Grid(bins, sources * sources),
                     (by_bins * terms.power()).sum() / (terms.power().sum() + 1e-30F)};
  for (Index n = 0; n < sources; ++n) {
    found.probabilities.middleCols(n * sources, sources) =
        probabilities.col(n).reshaped(sources, bins).transpose();
  }
  return found;
}

}  // namespace stemfill
