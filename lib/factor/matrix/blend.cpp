#include "factor/matrix/blend.h"

#include <algorithm>
#include <span>

#include "factor/matrix/adjacent.h"
#include "factor/matrix/column_units.h"
#include "factor/matrix/neighbours.h"
#include "factor/matrix/regression.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// Each round fills the neighbours' own holes better, and so finds better neighbours.
constexpr int kMostNeighbourRounds = 4;
// Shares of the squared error: a round that removes less is the last, or is not applied at all.
constexpr double kWorthwhileRound = 0.03;
constexpr double kNegligibleRound = 0.005;

struct Proposal {
  Estimator estimator;
  Grid estimate;
};

std::vector<Grid> propose(Estimator estimator, const PartialMatrix& matrix, const Grid& estimate) {
  if (estimator == Estimator::kColumnMeans) return {matrix.mean_estimate()};
  if (estimator == Estimator::kRegression) return {regress_linearly(matrix, estimate)};
  if (estimator == Estimator::kSimilarColumns) return regress_on_similar_columns(matrix, estimate);
  if (estimator == Estimator::kAdjacentColumns) return {follow_adjacent_columns(matrix, estimate)};
  std::vector<Grid> estimates =
      propose(estimator == Estimator::kSimilarRows ? Estimator::kSimilarColumns
                                                   : Estimator::kAdjacentColumns,
              matrix.transposed(), estimate.transpose());
  for (Grid& one : estimates) one.transposeInPlace();
  return estimates;
}

class Blend {
 public:
  Blend(const HoldOut& hold_out, std::vector<Grid>& estimates)
      : hold_out_(hold_out), estimates_(estimates) {
    shares_.setZero();
    shares_[static_cast<int>(Estimator::kNmf)] = 1;
  }

  // Mixes the estimates with what `estimators` make of them. Returns the share of the squared
  // error that this removes, and drops the estimators that were of no use.
  double improve(std::vector<Estimator>& estimators, const Progress& progress) {
    const auto& folds = hold_out_.folds();
    std::vector<std::vector<Proposal>> proposals(folds.size());
    parallel_for(std::ssize(folds), [&](Index fold) {
      proposals[fold] = propose_all(estimators, fold, progress.part(0, 0.5));
    });
    const Eigen::ArrayXXd errors = errors_of(proposals);
    const Eigen::ArrayXd mix = best_shares(errors);
    const double gain =
        1 - (errors.matrix() * mix.matrix()).squaredNorm() / errors.col(0).square().sum();
    if (!(gain > kNegligibleRound)) return 0;

    EstimatorShares added = EstimatorShares::Zero();
    for (Index i = 1; i < mix.size(); ++i) {
      added[static_cast<int>(proposals[0][i - 1].estimator)] += mix[i];
    }
    shares_ = mix[0] * shares_ + added;
    std::erase_if(estimators, [&](Estimator one) { return added[static_cast<int>(one)] == 0; });

    const std::vector<Proposal> last =
        propose_all(estimators, std::ssize(folds), progress.part(0.5, 1));
    estimates_.back() *= static_cast<float>(mix[0]);
    for (Index i = 1, used = 0; i < mix.size(); ++i) {
      if (added[static_cast<int>(proposals[0][i - 1].estimator)] == 0) continue;
      estimates_.back() += static_cast<float>(mix[i]) * last[used++].estimate;
    }
    for (std::size_t fold = 0; fold < folds.size(); ++fold) {
      estimates_[fold] *= static_cast<float>(mix[0]);
      for (Index i = 1; i < mix.size(); ++i) {
        estimates_[fold] += static_cast<float>(mix[i]) * proposals[fold][i - 1].estimate;
      }
    }
    return gain;
  }

  [[nodiscard]] const EstimatorShares& shares() const { return shares_; }

 private:
  // `number` is that of a fold or, one past them, of the whole matrix.
  [[nodiscard]] std::vector<Proposal> propose_all(std::span<const Estimator> estimators,
                                                  Index number, const Progress& progress) const {
    const PartialMatrix& shown = hold_out_.shown(number);
    const auto units = fold_units(shown);
    const PartialMatrix measured{shown.values.rowwise() / units, shown.weights};
    const Grid so_far = estimates_[number].rowwise() / units;
    std::vector<Proposal> proposals;
    for (std::size_t i = 0; i < estimators.size(); ++i) {
      progress(i, estimators.size());
      for (Grid& estimate : propose(estimators[i], measured, so_far)) {
        estimate.rowwise() *= units;
        keep_plausible(shown, estimate);
        proposals.push_back({estimators[i], std::move(estimate)});
      }
    }
    return proposals;
  }

  // A row for each hidden cell; a column for the present estimate, then one for each proposal.
  [[nodiscard]] Eigen::ArrayXXd errors_of(
      const std::vector<std::vector<Proposal>>& proposals) const {
    Eigen::ArrayXXd errors(0, proposals[0].size() + 1);
    for (std::size_t number = 0; number < proposals.size(); ++number) {
      const HoldOut::Fold& fold = hold_out_.folds()[number];
      errors.conservativeResize(errors.rows() + std::ssize(fold.hidden), Eigen::NoChange);
      for (Index i = 0; i < errors.cols(); ++i) {
        const Grid& estimate = i == 0 ? estimates_[number] : proposals[number][i - 1].estimate;
        errors.col(i).tail(fold.hidden.size()) = hold_out_.errors(fold, estimate);
      }
    }
    return errors;
  }

  const HoldOut& hold_out_;
  std::vector<Grid>& estimates_;
  EstimatorShares shares_;
};

}  // namespace

// Moves share between two estimates at a time, as far as that lowers the error.
Eigen::ArrayXd best_shares(const Eigen::ArrayXXd& errors) {
  constexpr int kSweeps = 500;
  const Eigen::MatrixXd gram = errors.matrix().transpose().lazyProduct(errors.matrix());
  Eigen::VectorXd shares = Eigen::VectorXd::Unit(errors.cols(), 0);
  double movement = 1;
  for (int sweep = 0; sweep < kSweeps && movement > 1e-12; ++sweep) {
    movement = 0;
    for (Index from = 0; from < shares.size(); ++from) {
      for (Index to = 0; to < from; ++to) {
        const double curvature = gram(from, from) - 2 * gram(from, to) + gram(to, to);
        if (!(curvature > 1e-12 * gram(from, from))) continue;
        const double slope = (gram.col(from) - gram.col(to)).dot(shares);
        const double moved = std::clamp(slope / curvature, -shares[to], shares[from]);
        shares[from] -= moved;
        shares[to] += moved;
        movement += std::abs(moved);
      }
    }
  }
  return shares;
}

EstimatorShares blend_estimates(const HoldOut& hold_out, std::vector<Grid>& estimates,
                                const Progress& progress) {
  Blend blend(hold_out, estimates);
  if (hold_out.folds().empty()) return blend.shares();
  std::vector estimators{Estimator::kColumnMeans};
  if (suits_regression(estimates.back())) estimators.push_back(Estimator::kRegression);
  blend.improve(estimators, progress.part(0, 0.2));
  estimators = {Estimator::kSimilarRows, Estimator::kSimilarColumns, Estimator::kAdjacentRows,
                Estimator::kAdjacentColumns};
  for (int index = 0; index < kMostNeighbourRounds && !estimators.empty(); ++index) {
    const Progress step = progress.part(0.2, 1).step(index, kMostNeighbourRounds);
    if (!(blend.improve(estimators, step) > kWorthwhileRound)) break;
  }
  return blend.shares();
}

}  // namespace stemfill
