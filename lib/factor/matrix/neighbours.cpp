#include "factor/matrix/neighbours.h"

#include <algorithm>

#include "factor/matrix/neighbours_kernel.h"
#include "factor/product.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kNeighbours = 96;
constexpr Index kLargestPool = 4096;
constexpr Ridges kNeighbourRidges{0.003F, 0.1F, 1.0F};

Grid with_padded_rows(const Grid& grid) {
  Grid padded = Grid::Zero(round_up(grid.rows(), kRowGroup), grid.cols());
  padded.topRows(grid.rows()) = grid;
  return padded;
}

class NeighbourRegression {
 public:
  NeighbourRegression(const PartialMatrix& matrix, const Grid& estimate)
      : rows_(estimate.rows()),
        weights_(with_padded_rows(matrix.weights)),
        filled_(with_padded_rows(matrix.filled_from(estimate))),
        centre_(filled_.topRows(rows_).rowwise().mean()),
        pool_(std::min(estimate.cols(), kLargestPool)),
        pool_terms_(pool_.size(), 2 * rows_),
        results_(kNeighbourRidges.size(), estimate) {
    for (Index i = 0; i < std::ssize(pool_); ++i) {
      pool_[i] = static_cast<int>(i * estimate.cols() / std::ssize(pool_));
      const auto centred = (filled_.col(pool_[i]).head(rows_) - centre_).transpose();
      pool_terms_.row(i) << centred.square(), centred;
    }
  }

  std::vector<Grid> run() {
    constexpr Index kColumnsPerProduct = 48;
    const Index grain = std::min(ceil_div(filled_.cols(), 8), kColumnsPerProduct);
    parallel_chunks(filled_.cols(), grain, [&](Index first, Index count) {
      const Eigen::MatrixXf distances = pool_distances(first, count);
      for (Index i = 0; i < count; ++i) {
        const Index seen = (weights_.col(first + i) > 0).count();
        if (seen == 0 || seen == rows_) continue;
        rebuild(first + i, nearest(first + i, {distances.col(i).data(), pool_.size()}));
      }
    });
    return std::move(results_);
  }

 private:
  // Squared distances over each column's observed cells, less a constant: one matrix product.
  [[nodiscard]] Eigen::MatrixXf pool_distances(Index first, Index count) const {
    if (std::ssize(pool_) <= kNeighbours + 1) return Eigen::MatrixXf::Zero(pool_.size(), count);
    const auto weights = weights_.block(0, first, rows_, count);
    Grid terms(pool_terms_.cols(), count);
    terms << weights, -2 * weights * (filled_.block(0, first, rows_, count).colwise() - centre_);
    return product_of(pool_terms_, terms);
  }

  [[nodiscard]] std::vector<int> nearest(Index column, std::span<const float> distances) const {
    const bool is_in_pool = std::ranges::binary_search(pool_, column);
    std::vector<int> neighbours = nearest_places(distances, kNeighbours + (is_in_pool ? 1 : 0));
    for (int& neighbour : neighbours) neighbour = pool_[neighbour];
    std::erase(neighbours, column);
    return neighbours;
  }

  void rebuild(Index column, const std::vector<int>& neighbours) {
    if (neighbours.empty()) return;
    Grid mixes(filled_.rows(), results_.size());
    mixes.colwise() = filled_.col(column);
    mix_neighbours(
        {filled_.data(), filled_.rows(), neighbours, &filled_(0, column), &weights_(0, column)},
        kNeighbourRidges, mixes.data());
    for (Index i = 0; i < mixes.cols(); ++i) results_[i].col(column) = mixes.col(i).head(rows_);
  }

  Index rows_;
  Grid weights_;
  Grid filled_;
  Eigen::ArrayXf centre_;  // taken off before squaring, to keep the distances' digits
  std::vector<int> pool_;
  Grid pool_terms_;
  std::vector<Grid> results_;
};

}  // namespace

std::vector<Grid> regress_on_similar_columns(const PartialMatrix& matrix, const Grid& estimate) {
  return NeighbourRegression(matrix, estimate).run();
}

}  // namespace stemfill
