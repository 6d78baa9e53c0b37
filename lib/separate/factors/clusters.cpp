#include "separate/factors/clusters.h"

#include <algorithm>

#include "core/random.h"
#include "core/tunable.h"
#include "factor/product.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct KMeansTuning {
  /// Of Lloyd's algorithm, from each start.
  int iterations = tunable("separate.clusters.iterations", 10, 2, 40);
};
const KMeansTuning kKMeans;

struct Clustering {
  std::vector<Index> labels;
  double inertia = 0;  ///< sum_n w_n |x_n - centre|^2, up to a constant
};

Index draw_index(const Eigen::ArrayXf& odds, Random& random) {
  double left = random.uniform() * odds.cast<double>().sum();
  Index index = 0;
  while (index + 1 < odds.size() && (left -= odds[index]) > 0) ++index;
  return index;
}

// k-means++ (Arthur and Vassilvitskii, 2007): point n is drawn with odds w_n D_n^2, where D_n is
// its distance from the nearest centre so far.
Grid first_centres(const Grid& points, const Eigen::ArrayXf& weights, Index count, Random random) {
  Grid centres(points.rows(), count);
  Eigen::ArrayXf odds = weights;
  for (Index k = 0; k < count; ++k) {
    centres.col(k) = points.col(draw_index(odds, random));
    for (Index n = 0; n < points.cols(); ++n) {
      const float cost = weights[n] * (points.col(n) - centres.col(k)).square().sum();
      odds[n] = k == 0 ? cost : std::min(odds[n], cost);
    }
  }
  return centres;
}

Clustering lloyd(const Grid& points, const Eigen::ArrayXf& weights, Grid centres) {
  Clustering found{std::vector<Index>(points.cols())};
  for (int round = 0; round < kKMeans.iterations; ++round) {
    // A point's own square is the same for every centre, so it is left out of its distances.
    const Grid distances = parallel_product(-2 * centres.transpose(), points).colwise() +
                           centres.square().colwise().sum().transpose();
    Grid sums = Grid::Zero(centres.rows(), centres.cols());
    Eigen::ArrayXf masses = Eigen::ArrayXf::Zero(centres.cols());
    found.inertia = 0;
    for (Index n = 0; n < points.cols(); ++n) {
      Index& label = found.labels[n];
      found.inertia += static_cast<double>(weights[n]) * distances.col(n).minCoeff(&label);
      sums.col(label) += weights[n] * points.col(n);
      masses[label] += weights[n];
    }
    for (Index k = 0; k < centres.cols(); ++k) {
      if (masses[k] > 0) centres.col(k) = sums.col(k) / masses[k];
    }
  }
  return found;
}

}  // namespace

std::vector<Index> cluster(const Grid& points, const Eigen::ArrayXf& weights, Index count,
                           int starts, std::uint64_t seed) {
  std::vector<Clustering> found(starts);
  parallel_for(starts, [&](Index start) {
    found[start] =
        lloyd(points, weights, first_centres(points, weights, count, Random(seed, start)));
  });
  return std::ranges::min(found, {}, &Clustering::inertia).labels;
}

}  // namespace stemfill
