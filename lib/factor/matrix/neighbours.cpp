#include "factor/matrix/neighbours.h"

#include <algorithm>

#include "factor/matrix/ridge_kernel.h"
#include "factor/product.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kNeighbours = 96;
constexpr Index kLargestPool = 4096;
constexpr Ridges kNeighbourRidges{0.003F, 0.1F, 1.0F};
// An exact twin counts as lying at this share of the neighbours' mean squared distance.
constexpr float kTwinDistance = 0.01F;
// How much of an error is carried across each further hole.
constexpr float kErrorPersistence = 0.9F;

// For each ridge, the weights w that minimise |Dw|^2 + ridge |w|^2 for a given c.w, up to a factor:
// (D'D + ridge I)^-1 c. D has columns of length 1. Its Gram matrix is formed on the shorter side.
Eigen::MatrixXf local_least_squares(const Eigen::MatrixXf& d, const Eigen::VectorXf& c) {
  const bool is_wide = d.rows() < d.cols();
  const Eigen::MatrixXf gram = is_wide ? gram_of(d.transpose()) : gram_of(d);
  const Eigen::VectorXf target = is_wide ? d * c : c;
  Eigen::MatrixXf solutions(gram.rows(), kNeighbourRidges.size());
  solve_ridges(gram.data(), target.data(), gram.rows(), kNeighbourRidges, solutions.data());
  if (!is_wide) return solutions;
  return (-d.transpose().lazyProduct(solutions)).colwise() + c;  // Woodbury's identity
}

class NeighbourRegression {
 public:
  NeighbourRegression(const PartialMatrix& matrix, const Grid& estimate)
      : weights_(matrix.weights),
        filled_(estimate + matrix.weights.min(1) * (matrix.values - estimate)),
        centre_(filled_.rowwise().mean()),
        pool_(std::min(estimate.cols(), kLargestPool)),
        pool_terms_(pool_.size(), 2 * estimate.rows()),
        results_(kNeighbourRidges.size(), estimate) {
    for (Index i = 0; i < std::ssize(pool_); ++i) {
      pool_[i] = i * estimate.cols() / std::ssize(pool_);
      const auto centred = (filled_.col(pool_[i]) - centre_).transpose();
      pool_terms_.row(i) << centred.square(), centred;
    }
  }

  std::vector<Grid> run() {
    const Index grain = std::clamp<Index>(filled_.cols() / 32, 1, 64);
    parallel_chunks(filled_.cols(), grain, [&](Index first, Index count) {
      const Eigen::MatrixXf distances = pool_distances(first, count);
      for (Index i = 0; i < count; ++i) {
        const auto is_seen = weights_.col(first + i) > 0;
        if (is_seen.any() && !is_seen.all())
          rebuild(first + i, nearest(first + i, distances.col(i).array()));
      }
    });
    return std::move(results_);
  }

 private:
  // Squared distances over each column's observed cells, less a constant: one matrix product.
  [[nodiscard]] Eigen::MatrixXf pool_distances(Index first, Index count) const {
    const auto weights = weights_.middleCols(first, count);
    Grid terms(pool_terms_.cols(), count);
    terms << weights, -2 * weights * (filled_.middleCols(first, count).colwise() - centre_);
    return product_of(pool_terms_, terms);
  }

  [[nodiscard]] std::vector<Index> nearest(
      Index column, const Eigen::Ref<const Eigen::ArrayXf>& distances) const {
    // Selecting among all of a large pool costs more than the regression, so a sample of it first
    // gives a distance within which enough of them lie.
    const Index stride = ceil_div(distances.size(), 4 * kNeighbours);
    Eigen::ArrayXf sample = distances(Eigen::seq(0, Eigen::indexing::last, stride));
    const Index cut = std::min(sample.size() - 1, 2 * kNeighbours / stride);
    std::nth_element(sample.begin(), sample.begin() + cut, sample.end());

    // Every candidate is written and few are kept, which spares a branch that cannot be predicted.
    const float reach = sample[cut];
    Eigen::ArrayXi within(distances.size());
    Index count = 0;
    for (int i = 0; i < distances.size(); ++i) {
      within[count] = i;
      count += distances[i] <= reach ? 1 : 0;
    }
    std::vector<std::pair<float, Index>> near;
    near.reserve(count);
    for (const int i : within.head(count)) {
      if (pool_[i] != column) near.emplace_back(distances[i], pool_[i]);
    }
    std::vector<Index> neighbours(std::min(kNeighbours, std::ssize(near)));
    std::ranges::nth_element(near, near.begin() + std::ssize(neighbours), {},
                             &std::pair<float, Index>::first);
    for (std::size_t i = 0; i < neighbours.size(); ++i) neighbours[i] = near[i].second;
    return neighbours;
  }

  void rebuild(Index column, const std::vector<Index>& neighbours) {
    if (neighbours.empty()) return;
    std::vector<Index> seen;
    for (Index row = 0; row < filled_.rows(); ++row) {
      if (weights_(row, column) > 0) seen.push_back(row);
    }
    const Eigen::ArrayXf target = filled_(seen, column);
    const Eigen::ArrayXf roots = weights_(seen, column).sqrt();
    Grid near(filled_.rows(), neighbours.size());
    for (Index k = 0; k < near.cols(); ++k) near.col(k) = filled_.col(neighbours[k]);
    Eigen::MatrixXf directions = near(seen, Eigen::indexing::all);
    directions.array() = (directions.array().colwise() - target).colwise() * roots;

    const Eigen::ArrayXf squares = directions.colwise().squaredNorm();
    const Eigen::VectorXf nearness = squares.max(kTwinDistance * squares.mean() + 1e-20F).rsqrt();
    directions *= nearness.asDiagonal();
    const Eigen::MatrixXf shares =
        nearness.asDiagonal() * local_least_squares(directions, nearness);
    const Eigen::MatrixXf sums = product_of(near, shares);
    for (Index i = 0; i < shares.cols(); ++i) {
      if (const float total = shares.col(i).sum(); total > 0)
        results_[i].col(column) = sums.col(i) / total;
    }
  }

  const Grid& weights_;
  Grid filled_;
  Eigen::ArrayXf centre_;  // taken off before squaring, to keep the distances' digits
  std::vector<Index> pool_;
  Grid pool_terms_;
  std::vector<Grid> results_;
};

// For each cell, the nearest observed cell on one side: its distance, and its faded error.
struct SideErrors {
  Grid errors;
  Grid distances;
};

SideErrors errors_from_left(const Grid& errors, const Grid& weights) {
  constexpr float kFar = 1e6F;
  SideErrors side{Grid::Zero(errors.rows(), errors.cols()),
                  Grid::Constant(errors.rows(), errors.cols(), kFar)};
  for (Index column = 1; column < errors.cols(); ++column) {
    const auto is_seen = weights.col(column - 1) > 0;
    side.errors.col(column) =
        is_seen.select(errors.col(column - 1), kErrorPersistence * side.errors.col(column - 1));
    side.distances.col(column) = is_seen.select(1, side.distances.col(column - 1) + 1);
  }
  return side;
}

}  // namespace

std::vector<Grid> regress_on_similar_columns(const PartialMatrix& matrix, const Grid& estimate) {
  return NeighbourRegression(matrix, estimate).run();
}

Grid follow_adjacent_columns(const PartialMatrix& matrix, const Grid& estimate) {
  const Grid errors = matrix.weights.min(1) * (matrix.values - estimate);
  const SideErrors left = errors_from_left(errors, matrix.weights);
  SideErrors right =
      errors_from_left(errors.rowwise().reverse(), matrix.weights.rowwise().reverse());
  right.errors.rowwise().reverseInPlace();
  right.distances.rowwise().reverseInPlace();
  return estimate + (left.errors * right.distances + right.errors * left.distances) /
                        (left.distances + right.distances);
}

}  // namespace stemfill
