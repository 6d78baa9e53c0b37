#include "factor/matrix/adjacent.h"

#include <algorithm>
#include <cmath>

#include "core/indices.h"

namespace stemfill {
namespace {

// How much of an error is carried across each further hole.
constexpr float kErrorPersistence = 0.9F;

// For each cell, the nearest observed cell on one side: its distance, and its faded error.
struct SideErrors {
  Grid errors;
  Grid distances;
};

// In a hole, `errors` is 0 and `holes` is 1.
SideErrors errors_from_left(const Grid& errors, const Grid& holes) {
  constexpr float kFar = 1e6F;
  SideErrors side{Grid::Zero(errors.rows(), errors.cols()),
                  Grid::Constant(errors.rows(), errors.cols(), kFar)};
  for (Index column = 1; column < errors.cols(); ++column) {
    const auto is_hole = holes.col(column - 1);
    side.errors.col(column) =
        errors.col(column - 1) + kErrorPersistence * is_hole * side.errors.col(column - 1);
    side.distances.col(column) = 1 + is_hole * side.distances.col(column - 1);
  }
  return side;
}

// The correlation of one row with the next, from the `rows` in which `values` are known.
double persistence(const Eigen::ArrayXf& values, const std::vector<Index>& rows) {
  if (rows.size() < 2) return 0;
  const Eigen::ArrayXd known = values(rows).cast<double>();
  const Index steps = known.size() - 1;
  const double correlation =
      1 - (known.tail(steps) - known.head(steps)).square().mean() / (2 * known.square().mean());
  double closeness = 0;
  for (Index i = 0; i < steps; ++i) closeness += 1 / static_cast<double>(rows[i + 1] - rows[i]);
  constexpr double kHighest = 1 - 1e-9;
  return correlation > 0 ? std::min(std::pow(correlation, closeness / steps), kHighest) : 0;
}

}  // namespace

Grid follow_adjacent_columns(const PartialMatrix& matrix, const Grid& estimate) {
  const Grid errors = matrix.weights.min(1) * (matrix.values - estimate);
  const Grid holes = (matrix.weights == 0).cast<float>();
  const SideErrors left = errors_from_left(errors, holes);
  SideErrors right = errors_from_left(errors.rowwise().reverse(), holes.rowwise().reverse());
  right.errors.rowwise().reverseInPlace();
  right.distances.rowwise().reverseInPlace();
  return estimate + (left.errors * right.distances + right.errors * left.distances) /
                        (left.distances + right.distances);
}

Eigen::ArrayXf line_through(const PartialMatrix& matrix, Index column, float mean) {
  Eigen::ArrayXf line = matrix.values.col(column) - mean;
  std::vector<Index> rows = indices_where(matrix.weights.col(column) > 0);
  const double rho = persistence(line, rows);
  const auto fade = [&](Index distance) { return distance == 1 ? rho : std::pow(rho, distance); };
  rows.push_back(line.size());
  for (Index above = -1; const Index below : rows) {
    const bool has_below = below < line.size();
    const double a = above >= 0 ? line[above] : 0;
    const double b = has_below ? line[below] : 0;
    for (Index row = above + 1; row < below; ++row) {
      const double p = above >= 0 ? fade(row - above) : 0;
      const double q = has_below ? fade(below - row) : 0;
      line[row] =
          static_cast<float>((a * p * (1 - q * q) + b * q * (1 - p * p)) / (1 - p * p * q * q));
    }
    above = below;
  }
  return line;
}

}  // namespace stemfill
