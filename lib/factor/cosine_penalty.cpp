#include "factor/cosine_penalty.h"

namespace stemfill {
namespace {

constexpr double kTinyNorm = 1e-30;

Eigen::ArrayXd direction_of(const Grid& bases, Index basis) {
  const Eigen::ArrayXd values = bases.col(basis).cast<double>();
  return values / (values.matrix().norm() + kTinyNorm);
}

Eigen::ArrayXd sum_of_directions(const Grid& bases, Index first, Index end) {
  Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(bases.rows());
  for (Index basis = first; basis < end; ++basis) sum += direction_of(bases, basis);
  return sum;
}

}  // namespace

double sum_of_cosines(const Grid& bases, Index fixed) {
  const Eigen::ArrayXd free = sum_of_directions(bases, fixed, bases.cols());
  if (fixed > 0) return (free * sum_of_directions(bases, 0, fixed)).sum();
  return (free.square().sum() - static_cast<double>(bases.cols())) / 2;
}

// The thesis's (4.25) to (4.28) sum over later bases only, with which the cost can rise. A basis is
// in a pair with every other, so all are summed here, and bases are updated one after another.
void update_with_cosines(const Grid& numerator, const Grid& denominator, double weight, Index fixed,
                         Grid& bases) {
  Eigen::ArrayXd others = sum_of_directions(bases, 0, fixed > 0 ? fixed : bases.cols());
  for (Index basis = fixed; basis < bases.cols(); ++basis) {
    const Eigen::ArrayXd old = bases.col(basis).cast<double>();
    const double norm = old.matrix().norm() + kTinyNorm;
    const Eigen::ArrayXd unit = old / norm;
    if (fixed == 0) others = (others - unit).max(0);

    // The positive root of a w^2 - b w - c.
    const Eigen::ArrayXd a = denominator.col(basis).cast<double>() + kTinyNorm +
                             weight / norm * others * (1 - unit.square()).max(0);
    const Eigen::ArrayXd b = old * numerator.col(basis).cast<double>();
    const Eigen::ArrayXd c = weight * unit.cube() * ((others * old).sum() - others * old).max(0);
    const Eigen::ArrayXd root = (b + (b.square() + 4 * a * c).sqrt()) / (2 * a);
    // With no data in a row and no neighbour there, the penalty alone would grow it without end.
    bases.col(basis) = (denominator.col(basis) > 0).select(root, root.min(old)).cast<float>();

    if (fixed == 0) others += direction_of(bases, basis);
  }
}

}  // namespace stemfill
