#include "restore/complete/mask_bias.h"

#include <algorithm>
#include <cmath>

#include "restore/complete/tuning.h"
#include "restore/complete/winners.h"

namespace stemfill {
namespace {

constexpr int kNeighbours = 8;

// Neighbours are one bin of the window's own size apart, and about half a window.
class Lattice {
 public:
  Lattice(const StftSettings& grid, const Grid& values)
      : bins_(grid.fft_size() / grid.size),
        frames_((grid.size + grid.hop) / (2 * grid.hop)),
        rows_(std::max<Index>(values.rows() - 2 * bins_, 0)),
        columns_(std::max<Index>(values.cols() / frames_ - 2, 0)) {}

  [[nodiscard]] bool is_empty() const { return rows_ * columns_ == 0; }

  // The values that have all of their neighbours, or one neighbour of each.
  [[nodiscard]] auto inner(const Grid& values, Index down = 0, Index right = 0) const {
    return values.middleRows((1 + down) * bins_, rows_)(
        Eigen::indexing::all, Eigen::seqN((1 + right) * frames_, columns_, frames_));
  }

  [[nodiscard]] Grid sum_around(const Grid& values) const {
    Grid sum = inner(values, -1, 0) + inner(values, 1, 0);
    for (const Index right : {-1, 1}) {
      sum += inner(values, -1, right) + inner(values, 0, right) + inner(values, 1, right);
    }
    return sum;
  }

 private:
  Index bins_;
  Index frames_;
  Index rows_;
  Index columns_;
};

// The weighted mean of `values`, in which strata k and 8 - k count alike.
double balanced_mean(const Grid& values, const Grid& weights, const Grid& strata) {
  using Sums = Eigen::Array<double, kNeighbours + 1, 1>;
  Sums totals = Sums::Constant(1e-20);
  Sums sums = Sums::Zero();
  for (Index n = 0; n < values.size(); ++n) {
    const auto stratum = static_cast<Index>(strata(n));
    if (stratum % kNeighbours == 0) continue;  // no other stem is near
    totals[stratum] += weights(n);
    sums[stratum] += weights(n) * values(n);
  }
  const Sums shares = totals * totals.reverse() / (totals + totals.reverse());
  return (shares * sums / totals).sum() / shares.sum();
}

}  // namespace

Signal biases_of(const Grid& winner, const Grid& magnitude, const StftSettings& grid, Index stems) {
  const Lattice lattice(grid, winner);
  Signal biases = Signal::Zero(stems);
  if (lattice.is_empty()) return biases;
  const Grid root = lattice.sum_around(magnitude.sqrt()) / kNeighbours + 1e-6F;
  const Grid depth = (Grid(lattice.inner(magnitude)) / root.square()).square();
  const Grid weights = root * (-depth / kPosterior.null_depth).exp();
  for (Index stem = 0; stem < (stems == 2 ? 1 : stems); ++stem) {
    const Grid is_won = 1 - differ(winner, static_cast<float>(stem));
    const double measure =
        balanced_mean(1 - 2 * lattice.inner(is_won), weights, lattice.sum_around(is_won));
    const double strength = std::pow(measure / kPosterior.chance_bias, 4);
    biases[stem] = static_cast<float>(measure * strength / (1 + strength));
  }
  if (stems == 2) biases[1] = -biases[0];
  return biases;
}

}  // namespace stemfill
