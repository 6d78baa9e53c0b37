#include "factor/matrix/neighbours.h"

#include <cblas.h>
#include <lapacke.h>

#include <algorithm>
#include <array>

#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kNeighbours = 96;
constexpr Index kLargestPool = 4096;
constexpr std::array kNeighbourRidges{0.003F, 0.1F, 1.0F};
// An exact twin counts as lying at this share of the neighbours' mean squared distance.
constexpr float kTwinDistance = 0.01F;
// How much of an error is carried across each further hole.
constexpr float kErrorPersistence = 0.9F;

// The weights w that minimise |Dw|^2 + ridge |w|^2 for a given `pull`.w, up to a factor. D has
// columns of length 1. Its Gram matrix is formed on the shorter side, once for all ridges.
class LocalLeastSquares {
 public:
  explicit LocalLeastSquares(const Eigen::MatrixXf& directions)
      : directions_(directions),
        is_wide_(directions.rows() < directions.cols()),
        size_(static_cast<int>(std::min(directions.rows(), directions.cols()))),
        gram_(Eigen::MatrixXf::Zero(size_, size_)) {
    cblas_ssyrk(CblasColMajor, CblasLower, is_wide_ ? CblasNoTrans : CblasTrans, size_,
                static_cast<int>(directions.size() / size_), 1, directions.data(),
                static_cast<int>(directions.rows()), 0, gram_.data(), size_);
  }

  [[nodiscard]] Eigen::VectorXf solve(const Eigen::VectorXf& pull, float ridge) const {
    Eigen::MatrixXf system = gram_;
    system.diagonal().array() += ridge;
    Eigen::VectorXf solution = is_wide_ ? directions_ * pull : pull;
    if (LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'L', size_, system.data(), size_) != 0) return pull;
    for (const CBLAS_TRANSPOSE pass : {CblasNoTrans, CblasTrans}) {
      cblas_strsv(CblasColMajor, CblasLower, pass, CblasNonUnit, size_, system.data(), size_,
                  solution.data(), 1);
    }
    if (is_wide_) return pull - directions_.transpose() * solution;  // Woodbury's identity
    return solution;
  }

 private:
  const Eigen::MatrixXf& directions_;
  bool is_wide_;
  int size_;
  Eigen::MatrixXf gram_;
};

class NeighbourRegression {
 public:
  NeighbourRegression(const PartialMatrix& matrix, const Grid& estimate)
      : weights_(matrix.weights),
        filled_(estimate + matrix.weights.min(1) * (matrix.values - estimate)),
        centre_(filled_.rowwise().mean()),
        pool_(std::min(estimate.cols(), kLargestPool)),
        pool_terms_(2 * estimate.rows(), pool_.size()),
        results_(kNeighbourRidges.size(), estimate) {
    for (Index i = 0; i < std::ssize(pool_); ++i) {
      pool_[i] = i * estimate.cols() / std::ssize(pool_);
      const auto centred = filled_.col(pool_[i]) - centre_;
      pool_terms_.col(i) << centred.square(), centred;
    }
  }

  std::vector<Grid> run() {
    const Index grain = std::clamp<Index>(filled_.cols() / 32, 1, 64);
    parallel_chunks(filled_.cols(), grain, [&](Index first, Index count) {
      const Grid distances = pool_distances(first, count);
      for (Index i = 0; i < count; ++i) {
        const auto is_seen = weights_.col(first + i) > 0;
        if (is_seen.any() && !is_seen.all())
          rebuild(first + i, nearest(first + i, distances.col(i)));
      }
    });
    return std::move(results_);
  }

 private:
  // Squared distances over each column's observed cells, less a constant: one matrix product.
  [[nodiscard]] Grid pool_distances(Index first, Index count) const {
    const auto weights = weights_.middleCols(first, count);
    Grid terms(pool_terms_.rows(), count);
    terms << weights, -2 * weights * (filled_.middleCols(first, count).colwise() - centre_);
    Grid distances(pool_.size(), count);
    const auto depth = static_cast<int>(terms.rows());
    const auto size = static_cast<int>(pool_.size());
    cblas_sgemm(CblasColMajor, CblasTrans, CblasNoTrans, size, static_cast<int>(count), depth, 1,
                pool_terms_.data(), depth, terms.data(), depth, 0, distances.data(), size);
    return distances;
  }

  [[nodiscard]] std::vector<Index> nearest(
      Index column, const Eigen::Ref<const Eigen::ArrayXf>& distances) const {
    // Selecting among all of a large pool costs more than the regression, so a sample of it first
    // gives a distance within which enough of them lie.
    const Index stride = ceil_div(distances.size(), 4 * kNeighbours);
    Eigen::ArrayXf sample = distances(Eigen::seq(0, Eigen::last, stride));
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
    Eigen::MatrixXf directions = filled_(seen, neighbours);
    directions.array() = (directions.array().colwise() - target).colwise() * roots;

    const Eigen::ArrayXf squares = directions.colwise().squaredNorm();
    const Eigen::VectorXf nearness = squares.max(kTwinDistance * squares.mean() + 1e-20F).rsqrt();
    directions *= nearness.asDiagonal();
    const LocalLeastSquares problem(directions);
    for (std::size_t i = 0; i < kNeighbourRidges.size(); ++i) {
      const Eigen::ArrayXf shares =
          problem.solve(nearness, kNeighbourRidges[i]).array() * nearness.array();
      const float total = shares.sum();
      if (!(total > 0)) continue;
      auto result = results_[i].col(column);
      result.setZero();
      for (Index k = 0; k < shares.size(); ++k)
        result += shares[k] / total * filled_.col(neighbours[k]);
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
