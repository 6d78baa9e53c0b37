#include "spatial/loud_partials.h"

#include <algorithm>
#include <functional>

#include "core/indices.h"

namespace stemfill {

LoudPartials::LoudPartials(const Eigen::MatrixXf& powers, Index sources) {
  constexpr Index kMost = 512;
  const Signal means = powers.colwise().mean();
  const Index count = std::min(kMost, means.size());
  loudest_ = sorting_indices(means, std::greater());
  loudest_.resize(count);

  // A source that is faint in its bin is mostly what is left of the others there, and counts less.
  Signal shares(count);
  Signal bins(count);
  Eigen::MatrixXf envelopes(powers.rows(), count);
  for (Index n = 0; const Index column : loudest_) {
    const Signal magnitudes = powers.col(column).array().sqrt();
    envelopes.col(n) = (magnitudes - magnitudes.mean()).matrix().normalized();
    const Index bin = column / sources;
    bins[n] = static_cast<float>(bin);
    shares[n++] = means[column] / (means.segment(bin * sources, sources).sum() + 1e-30F);
  }
  shares = shares.sqrt();
  Grid likeness = (envelopes.transpose() * envelopes).array().max(0).square().square();
  for (Index n = 0; n < count; ++n) {
    likeness.col(n) *= shares[n] * ((bins - bins[n]).abs() > kPartialReach + 1).cast<float>();
  }
  const Signal sums = likeness.rowwise().sum();
  weights_ = likeness.colwise() * (shares / (sums + 1));
  const Signal sizes = means(loudest_).sqrt();
  lockstep_ = (sizes * sums / (sums + 1)).sum() / (sizes.sum() + 1e-30F);
}

Eigen::MatrixXf LoudPartials::votes(const Eigen::MatrixXf& odds) const {
  Eigen::MatrixXf votes = Eigen::MatrixXf::Zero(odds.rows(), odds.cols());
  votes(loudest_, Eigen::indexing::all) =
      (weights_ * odds(loudest_, Eigen::indexing::all).eval()).eval();
  return votes;
}

}  // namespace stemfill
