#include "core/assignment.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace stemfill {
namespace {

using Indices = Eigen::ArrayX<Index>;

constexpr Index kUnassigned = -1;
// Beyond any ratio in dB, yet small enough to add without loss.
constexpr double kMeritBound = 1000;

/// A least-cost pairing of the rows added so far, with its dual variables: the reduced cost
/// cost(row, column) - row_price[row] - column_price[column] is never negative, and 0 in each pair.
class Assignment {
 public:
  explicit Assignment(const Eigen::ArrayXXd& cost)
      : cost_(cost),
        row_price_(Eigen::ArrayXd::Zero(cost.rows())),
        column_price_(Eigen::ArrayXd::Zero(cost.cols())),
        owner_(Indices::Constant(cost.cols(), kUnassigned)) {}

  /// Dijkstra's search for the shortest augmenting path from `added` to a free column.
  void add(Index added) {
    const Index size = cost_.cols();
    constexpr double kFar = std::numeric_limits<double>::infinity();
    Eigen::ArrayXd slack = Eigen::ArrayXd::Constant(size, kFar);
    Indices previous = Indices::Constant(size, kUnassigned);
    Eigen::ArrayX<bool> reached = Eigen::ArrayX<bool>::Zero(size);
    Index column = kUnassigned;
    for (Index row = added; row != kUnassigned; row = owner_[column]) {
      for (Index next = 0; next < size; ++next) {
        const double reduced = cost_(row, next) - row_price_[row] - column_price_[next];
        if (!reached[next] && reduced < slack[next]) {
          slack[next] = reduced;
          previous[next] = column;
        }
      }
      const double step = reached.select(kFar, slack).minCoeff(&column);
      row_price_[added] += step;
      for (Index other = 0; other < size; ++other) {
        if (reached[other]) {
          row_price_[owner_[other]] += step;
          column_price_[other] -= step;
        }
      }
      slack -= step;
      reached[column] = true;
    }
    for (; column != kUnassigned; column = previous[column]) {
      owner_[column] = previous[column] == kUnassigned ? added : owner_[previous[column]];
    }
  }

  [[nodiscard]] Index owner(Index column) const { return owner_[column]; }

 private:
  const Eigen::ArrayXXd& cost_;
  Eigen::ArrayXd row_price_;
  Eigen::ArrayXd column_price_;
  Indices owner_;
};

}  // namespace

std::vector<std::optional<Index>> best_assignment(const Eigen::ArrayXXd& merit) {
  const Index size = std::max(merit.rows(), merit.cols());
  Eigen::ArrayXXd cost = Eigen::ArrayXXd::Zero(size, size);
  cost.topLeftCorner(merit.rows(), merit.cols()) = merit.unaryExpr([](double value) {
    return std::isnan(value) ? kMeritBound : -std::clamp(value, -kMeritBound, kMeritBound);
  });
  Assignment assignment(cost);
  for (Index row = 0; row < size; ++row) {
    assignment.add(row);
  }
  std::vector<std::optional<Index>> columns(merit.rows());
  for (Index column = 0; column < merit.cols(); ++column) {
    if (assignment.owner(column) < merit.rows()) {
      columns[assignment.owner(column)] = column;
    }
  }
  return columns;
}

std::vector<Index> matching(const Eigen::ArrayXXd& merit) {
  std::vector<Index> columns;
  for (const auto& column : best_assignment(merit)) columns.push_back(column.value_or(0));
  return columns;
}

}  // namespace stemfill
