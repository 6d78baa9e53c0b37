#include "factor/matrix/fallback.h"

#include <algorithm>
#include <cmath>

#include "core/indices.h"
#include "factor/matrix/adjacent.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXf;
using Eigen::ArrayXXd;

// A column is filled with m + a (model − m) + b (line − m), where m is its mean. A mix is (a, b).
using Mix = Eigen::Vector2d;

// With fewer hidden cells, some mix fits them by chance.
constexpr double kFewestCells = 4;
// Rows differ by chance too: a squared shift counts above this many times its variance.
constexpr float kChanceMargin = 4;
// κ in reach(). At 1, one column in twenty loses to its mean where a whole class is missing.
constexpr double kNoveltyWeight = 4;
// A column's hole rows are compared with its other rows in at most so many columns.
constexpr Index kComparedColumns = 64;

// The mixes that a column chooses from, and their weights before any column is seen.
struct Candidates {
  Candidates() : mixes(2, 12), prior(12) {
    mixes << 0, 0.2, 0.4, 0.6, 0.8, 1, 0, 0, 0.25, 0.5, 0.75, 0.25,  //
        0, 0, 0, 0, 0, 0, 1, 0.5, 0.75, 0.5, 0.25, 0.25;
    prior << 2, 0.3, 0.3, 0.3, 0.3, 1, 0.2, 0.04, 0.04, 0.04, 0.04, 0.04;
  }

  Eigen::Matrix2Xd mixes;
  ArrayXd prior;
};

// What the hidden cells of one column say.
struct ColumnTrial {
  // The sums of products of model − m, line − m and truth − m.
  Eigen::Matrix3d products = Eigen::Matrix3d::Zero();
  // How many independent errors these are worth. Those in one gap are alike, so a gap of n cells
  // counts as √n, and a cell counts once in however many folds it is hidden.
  double cells = 0;

  [[nodiscard]] double squared_error(const Mix& mix) const {
    const Eigen::Vector3d terms(mix[0], mix[1], -1);
    constexpr double kRounding = 1e-12;
    return std::max(terms.dot(products * terms), kRounding * (1e-6 + products.trace()));
  }

  // Of Gaussian errors with an unknown variance: (Σ error²)^(−n/2), up to a factor.
  [[nodiscard]] ArrayXd likelihoods(const Eigen::Matrix2Xd& mixes) const {
    ArrayXd errors(mixes.cols());
    for (Index i = 0; i < errors.size(); ++i) errors[i] = squared_error(mixes.col(i));
    return (errors / errors.minCoeff()).pow(-cells / 2);
  }
};

ColumnTrial try_column(const PartialMatrix& matrix, const HoldOut& hold_out,
                       const std::vector<Grid>& estimates, Index column, float mean) {
  ColumnTrial trial;
  Eigen::ArrayX<bool> was_hidden = Eigen::ArrayX<bool>::Zero(matrix.values.rows());
  for (std::size_t number = 0; number < hold_out.folds().size(); ++number) {
    const PartialMatrix& shown = hold_out.folds()[number].shown;
    const ArrayXf line = line_through(shown, column, mean);
    for (Index row = 0, gap = 0; row < line.size(); ++row) {
      gap = shown.weights(row, column) > 0 ? 0 : gap;
      if (shown.weights(row, column) == matrix.weights(row, column)) continue;
      trial.cells += std::sqrt(gap + 1) - std::sqrt(gap);
      ++gap;
      const Eigen::Vector3d terms(estimates[number](row, column) - mean, line[row],
                                  matrix.values(row, column) - mean);
      trial.products += matrix.weights(row, column) * terms * terms.transpose();
      was_hidden[row] = true;
    }
  }
  trial.cells = std::min(trial.cells, static_cast<double>(was_hidden.count()));
  return trial;
}

// The posterior of each candidate (row) in each column, under the prior that these columns make
// likeliest: empirical Bayes, by EM. Short columns thus learn from each other.
ArrayXXd pooled_posteriors(const ArrayXXd& likelihoods, const ArrayXd& first_prior) {
  constexpr int kIterations = 10;
  ArrayXd prior = first_prior;
  ArrayXXd posteriors;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    posteriors = likelihoods.colwise() * prior;
    posteriors.rowwise() /= posteriors.colwise().sum().eval();
    prior = first_prior + posteriors.rowwise().sum();
  }
  return posteriors;
}

// How far the rows that lack a column lie from those that have it: the squared difference of
// their means in the columns that both have, in variances of the latter, less what chance would
// give. It is near 0 for random holes, and 1 or more where a class or a season is missing.
double novelty(const PartialMatrix& matrix, Index holed_column) {
  const ArrayXf have = (matrix.weights.col(holed_column) > 0).cast<float>();
  const ArrayXf lack = 1 - have;
  double sum = 0;
  double variances = 0;
  const Index stride = ceil_div(matrix.values.cols(), kComparedColumns);
  ArrayXf seen;
  for (Index column = 0; column < matrix.values.cols(); column += stride) {
    const auto values = matrix.values.col(column);
    seen = (matrix.weights.col(column) > 0).cast<float>();
    const float having = (seen * have).sum();
    const float lacking = (seen * lack).sum();
    if (having < 2 || lacking < 1) continue;
    const float mean = (values * have).sum() / having;
    const float shift = (values * lack).sum() / lacking - mean;
    const float variance = (seen * have * (values - mean).square()).sum() / (having - 1);
    // A variance from few rows is itself uncertain, as in Student's test.
    const float margin = kChanceMargin * (1 + 4 / (having - 1));
    sum += shift * shift - margin * variance * (1 / having + 1 / lacking);
    variances += variance;
  }
  return variances > 0 ? std::max(sum / variances, 0.0) : 0;
}

// Hidden cells lie among the known rows, and say little about rows of another kind. With S the
// share of the variance that a mix explains, and ν the novelty, it keeps S / (S + κ ν (1 − S)).
double reach(const ColumnTrial& trial, const Mix& mix, double novelty) {
  const double unexplained = std::min(trial.squared_error(mix) / trial.squared_error({0, 0}), 1.0);
  const double risk = kNoveltyWeight * novelty * unexplained;
  return risk > 0 ? 1 - risk / (1 - unexplained + risk) : 1;
}

// Gives those of `columns` that have too few hidden cells one trial together.
void join_short_trials(const std::vector<Index>& columns, std::vector<ColumnTrial>& trials) {
  std::vector<Index> short_ones = columns;
  std::erase_if(short_ones, [&](Index column) { return trials[column].cells >= kFewestCells; });
  ColumnTrial joined;
  for (const Index column : short_ones) {
    joined.products += trials[column].products;
    joined.cells += trials[column].cells;
  }
  for (const Index column : short_ones) trials[column] = joined;
}

Eigen::Matrix2Xd likely_mixes(const PartialMatrix& matrix, std::vector<ColumnTrial>& trials) {
  const Candidates candidates;
  const Eigen::ArrayX<bool> is_thin = matrix.thin_columns();
  Eigen::Matrix2Xd mixes = Eigen::Matrix2Xd::Zero(2, std::ssize(trials));
  // That a model suits the well-filled columns says nothing of the thin ones.
  for (const bool thin : {false, true}) {
    const std::vector<Index> columns = indices_where(mixes.cols(), [&](Index column) {
      return is_thin[column] == thin && trials[column].cells > 0;
    });
    if (columns.empty()) continue;
    join_short_trials(columns, trials);
    ArrayXXd likelihoods(candidates.prior.size(), columns.size());
    for (Index i = 0; i < likelihoods.cols(); ++i) {
      likelihoods.col(i) = trials[columns[i]].likelihoods(candidates.mixes);
    }
    mixes(Eigen::indexing::all, columns) =
        candidates.mixes.lazyProduct(pooled_posteriors(likelihoods, candidates.prior).matrix());
  }
  return mixes;
}

}  // namespace

void fall_back_by_column(const PartialMatrix& matrix, const HoldOut& hold_out,
                         std::vector<Grid>& estimates, EstimatorShares& shares) {
  const ArrayXf means = matrix.column_means();
  const ArrayXd holes = (matrix.values.rows() - matrix.seen_in_columns()).cast<double>();
  if (holes.sum() == 0) return;
  std::vector<ColumnTrial> trials(means.size());
  parallel_for(means.size(), [&](Index column) {
    trials[column] = try_column(matrix, hold_out, estimates, column, means[column]);
  });
  Eigen::Matrix2Xd mixes = likely_mixes(matrix, trials);

  parallel_for(means.size(), [&](Index column) {
    mixes.col(column) *=
        reach(trials[column], mixes.col(column), holes[column] > 0 ? novelty(matrix, column) : 0);
    const Eigen::Vector2f mix = mixes.col(column).cast<float>();
    const float mean = means[column];
    for (Index number = 0; number < std::ssize(estimates); ++number) {
      const PartialMatrix& shown = hold_out.shown(number);
      auto estimate = estimates[number].col(column);
      estimate = mean + mix[0] * (estimate - mean) + mix[1] * line_through(shown, column, mean);
    }
  });
  keep_plausible(matrix, estimates.back());  // rounding can take a mix of zeros below zero

  const Mix overall = mixes.lazyProduct(holes.matrix()) / holes.sum();
  shares *= overall[0];
  shares[static_cast<int>(Estimator::kAdjacentRows)] += overall[1];
  shares[static_cast<int>(Estimator::kColumnMeans)] += 1 - overall.sum();
}

}  // namespace stemfill
