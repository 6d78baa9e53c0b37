#include "restore/complete/submixes.h"

#include <Eigen/Cholesky>

#include "core/indices.h"
#include "restore/complete/inner_products.h"

namespace stemfill {
namespace {

// Whether the sum of these stems, at some level, leaves under 1% of that one.
bool add_up_to(Index whole, const Eigen::VectorXd& parts, const Eigen::MatrixXd& gram) {
  constexpr double kMostLeft = 0.01;
  const double product = parts.dot(gram.col(whole));
  return product * product > (1 - kMostLeft) * parts.dot(gram * parts) * gram(whole, whole);
}

}  // namespace

Submixes find_submixes(const AudioSources& stems, Index length) {
  Submixes found;
  if (stems.size() <= 2) return found;
  const Eigen::MatrixXd gram = inner_products(stems, {0, length});
  Eigen::VectorXd kept = Eigen::VectorXd::Ones(gram.rows());
  for (const Index n : sorting_indices(gram.diagonal(), std::greater())) {
    if (kept.sum() <= 2) break;
    kept[n] = 0;
    Eigen::MatrixXd others = kept.asDiagonal() * gram * kept.asDiagonal();
    others.diagonal() *= 1 + 1e-9;
    const Eigen::VectorXd weights = others.ldlt().solve(kept.cwiseProduct(gram.col(n)));
    const Eigen::VectorXd parts = (weights.array() > 0.5).cast<double>();
    if (!add_up_to(n, parts, gram)) {
      kept[n] = 1;
      continue;
    }
    found.places.push_back(n);
    if (!found.song && (kept - parts).dot(gram.diagonal()) == 0) found.song = n;
  }
  return found;
}

}  // namespace stemfill
