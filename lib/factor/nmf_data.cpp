#include "factor/nmf_data.h"

#include <algorithm>

#include "factor/nmf_kernel.h"
#include "factor/product.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// Itakura-Saito and Student's t are infinite at zero.
constexpr float kLogDataFloor = 1e-10F;

// The weighted mean, or 1 if there is nothing but zeros.
double checked_mean(const Grid& data, const Grid& weights) {
  if (data.size() == 0) throw Error("the matrix to factorise is empty");
  if (weights.size() > 0 && (weights.rows() != data.rows() || weights.cols() != data.cols())) {
    throw Error("the weights are {} x {}, but the matrix is {} x {}", weights.rows(),
                weights.cols(), data.rows(), data.cols());
  }
  double sum = 0;
  double count = 0;
  Eigen::ArrayXf weight = Eigen::ArrayXf::Ones(data.rows());
  Eigen::ArrayXf seen(data.rows());
  const float share = 1 / static_cast<float>(data.rows());  // keeps a sum of large values finite
  for (Index column = 0; column < data.cols(); ++column) {
    if (weights.size() > 0) {
      weight = weights.col(column);
      seen = (weight == 0).select(0, data.col(column));
    } else {
      seen = data.col(column);
    }
    sum += (share * weight * seen).sum();
    count += share * weight.sum();
    if (!std::isfinite(sum) || seen.min(weight).minCoeff<Eigen::PropagateFast>() < 0) {
      throw Error("column {} holds a value or weight that is negative or not finite", column + 1);
    }
  }
  return sum > 1e-35 * count ? sum / count : 1;
}

// Enough panels per task that starting the task costs nothing beside it.
Index panels_per_task(Index multiplications_per_panel) {
  return ceil_div(1 << 19, multiplications_per_panel);
}

}  // namespace

NmfData::NmfData(const Grid& data, const Grid& weights, Divergence divergence, bool needs_rows)
    : divergence_(divergence),
      rows_(data.rows()),
      columns_(data.cols()),
      width_(nmf_panel_width()),
      scale_(checked_mean(data, weights)) {
  if (needs_rows) panels_[kRows] = cut(kRows, data, weights);
  panels_[kColumns] = cut(kColumns, data, weights);
}

NmfData::Panels NmfData::cut(Side side, const Grid& data, const Grid& weights) const {
  const Index length = size(side == kRows ? kColumns : kRows);
  const Index count = ceil_div(size(side), width_);
  const bool has_log =
      divergence_ == Divergence::kItakuraSaito || divergence_ == Divergence::kStudentT;
  Panels panels{Grid(width_ * length, count),
                Grid(weights.size() > 0 ? width_ * length : 0, count)};
  const auto copy = [&](const Grid& from, Grid& to, Index panel) {
    const Index first = panel * width_;
    const Index used = std::min(width_, size(side) - first);
    Eigen::Map<Grid> tile(&to(0, panel), width_, length);
    if (used < width_) tile.setZero();
    if (side == kRows) {
      tile.topRows(used) = from.middleRows(first, used);
    } else {
      copy_transposed(from.middleCols(first, used), tile.topRows(used));
    }
  };
  parallel_chunks(count, panels_per_task(16 * width_ * length), [&](Index first, Index used) {
    for (Index panel = first; panel < first + used; ++panel) {
      auto values = panels.data.col(panel);
      copy(data, panels.data, panel);
      if (weights.size() > 0) {
        copy(weights, panels.weights, panel);
        values = (panels.weights.col(panel) == 0).select(0, values);
      }
      values = (values * static_cast<float>(1 / scale_)).max(has_log ? kLogDataFloor : 0);
    }
  });
  return panels;
}

// Calls task(kernel's view, first row, rows in use, scratch), where the scratch array is
// width x 3 rank and begins with the panel of `own`.
template <class Task>
void NmfData::for_each_panel(Side side, const Grid& own, const Grid& other,
                             double degrees_of_freedom, const Task& task) const {
  const Panels& panels = panels_.at(side);
  const Index rank = own.rows();
  const Index grain = panels_per_task(panels.data.rows() * (rank + 4));
  parallel_chunks(panels.data.cols(), grain, [&](Index first_panel, Index count) {
    Grid scratch(width_, 3 * rank);
    for (Index panel = first_panel; panel < first_panel + count; ++panel) {
      const Index first = panel * width_;
      const Index used = std::min(width_, own.cols() - first);
      scratch.setZero();
      copy_transposed(own.middleCols(first, used), scratch.topLeftCorner(used, rank));
      task(NmfPanel{divergence_, static_cast<float>(degrees_of_freedom), rank, other.cols(),
                    &panels.data(0, panel),
                    panels.weights.size() > 0 ? &panels.weights(0, panel) : nullptr, scratch.data(),
                    other.data()},
           first, used, scratch);
    }
  });
}

void NmfData::gradients(Side side, const Grid& own, const Grid& other, double degrees_of_freedom,
                        const std::function<void(Gradient&)>& use) const {
  const Index rank = own.rows();
  const bool is_dense = panels_[kColumns].weights.size() == 0;
  Eigen::VectorXf sums;
  Eigen::MatrixXf gram;
  if (is_dense && divergence_ == Divergence::kKl) {
    sums = other.matrix() * Eigen::VectorXf::Ones(other.cols());
  } else if (is_dense && divergence_ == Divergence::kEuclidean) {
    gram = gram_of(other.transpose());
  }
  for_each_panel(side, own, other, degrees_of_freedom,
                 [&](const NmfPanel& panel, Index first, Index used, Grid& scratch) {
                   Gradient gradient{first, scratch.block(0, 0, used, rank),
                                     scratch.block(0, rank, used, rank),
                                     scratch.block(0, 2 * rank, used, rank)};
                   add_nmf_gradient(panel, gradient.numerator.data(), gradient.denominator.data());
                   if (sums.size() > 0) gradient.denominator.rowwise() = sums.array().transpose();
                   if (gram.size() > 0) gradient.denominator = product_of(gradient.own, gram);
                   use(gradient);
                 });
}

double NmfData::divergence(const Grid& bases, const Grid& activations,
                           double degrees_of_freedom) const {
  Eigen::ArrayXd parts(panels_[kColumns].data.cols());
  for_each_panel(kColumns, activations, bases, degrees_of_freedom,
                 [&](const NmfPanel& panel, Index first, Index used, const Grid& /*scratch*/) {
                   parts[first / width_] = nmf_divergence(panel, used);
                 });
  return parts.sum();
}

}  // namespace stemfill
