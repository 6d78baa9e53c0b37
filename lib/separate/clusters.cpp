#include "separate/clusters.h"

#include <algorithm>

#include "core/random.h"
#include "stemfill/core/parallel.h"
#include "stemfill/factor/nmf.h"

namespace stemfill {
namespace {

struct Clustering {
  std::vector<Index> labels;
  double scatter = 0;
};

Index draw_index(const Eigen::ArrayXf& odds, Random& random) {
  double left = random.uniform() * odds.cast<double>().sum();
  Index index = 0;
  while (index + 1 < odds.size() && (left -= odds[index]) > 0) ++index;
  return index;
}

// Each centre is a point, drawn by its weight and its distance from the centres so far.
Grid first_centres(const Grid& points, const Eigen::ArrayXf& weights, Index count, Random random) {
  Grid centres(points.rows(), count);
  Eigen::ArrayXf odds = weights;
  for (Index k = 0; k < count; ++k) {
    centres.col(k) = points.col(draw_index(odds, random));
    for (Index n = 0; n < points.cols(); ++n) {
      const float pull = weights[n] * (points.col(n) - centres.col(k)).square().sum();
      odds[n] = k == 0 ? pull : std::min(odds[n], pull);
    }
  }
  return centres;
}

Clustering settle(const Grid& points, const Eigen::ArrayXf& weights, Grid centres) {
  constexpr int kRounds = 10;
  Clustering found{std::vector<Index>(points.cols())};
  Factors pairs{{}, points};
  for (int round = 0; round < kRounds; ++round) {
    // A point's own square is the same for every centre, so it is left out of its distances.
    pairs.bases = -2 * centres.transpose();
    const Grid distances = pairs.product().colwise() + centres.square().colwise().sum().transpose();
    Grid sums = Grid::Zero(centres.rows(), centres.cols());
    Eigen::ArrayXf masses = Eigen::ArrayXf::Zero(centres.cols());
    found.scatter = 0;
    for (Index n = 0; n < points.cols(); ++n) {
      Index& label = found.labels[n];
      found.scatter += static_cast<double>(weights[n]) * distances.col(n).minCoeff(&label);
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
        settle(points, weights, first_centres(points, weights, count, Random(seed, start)));
  });
  return std::ranges::min(found, {}, &Clustering::scatter).labels;
}

}  // namespace stemfill
