#include "restore/complete/stem_models.h"

#include <algorithm>

#include "factor/product.h"
#include "restore/complete/pair_spectra.h"
#include "restore/complete/refinement_tuning.h"
#include "stemfill/core/parallel.h"
#include "stemfill/factor/nmf.h"

namespace stemfill {
namespace {

// `model` takes a stem's magnitudes and the weights of its bins.
template <class Model>
std::vector<Grid> model_each(std::vector<Grid> magnitudes, const Model& model) {
  const std::vector<Grid> shares = power_shares(magnitudes);
  parallel_for(std::ssize(magnitudes), [&](Index n) {
    magnitudes[n] = model(magnitudes[n], shares[n] + kRefinement.hidden_weight);
  });
  return magnitudes;
}

// The frames that are most like `frame`, of those that barely overlap it, and then itself.
std::vector<Index> neighbours_of(Index frame, const Eigen::MatrixXf& similarity) {
  constexpr Index kLeastHops = 3;
  std::vector<Index> frames;
  for (Index t = 0; t < similarity.rows(); ++t) {
    if (std::abs(t - frame) >= kLeastHops) frames.push_back(t);
  }
  const Index count = std::min<Index>(kRefinement.neighbours, std::ssize(frames));
  std::ranges::partial_sort(frames, frames.begin() + count, std::greater(),
                            [&](Index t) { return similarity(t, frame); });
  frames.resize(count);
  frames.push_back(frame);
  return frames;
}

// With g a frame's sum of magnitudes a, frame t becomes g_t sum(w a) / sum(w g) over its
// neighbours. Similarity is the Bhattacharyya coefficient of the spectra a / g.
Grid mean_of_similar_frames(const Grid& magnitudes, const Grid& weights) {
  const Signal levels = magnitudes.colwise().sum();
  const Eigen::MatrixXf roots = (magnitudes.rowwise() / levels.transpose()).sqrt();
  const Eigen::MatrixXf similarity = gram_of(roots);
  Grid model = Grid::Zero(magnitudes.rows(), magnitudes.cols());
  Signal total(magnitudes.rows());
  for (Index t = 0; t < model.cols(); ++t) {
    total.setZero();
    for (const Index other : neighbours_of(t, similarity)) {
      model.col(t) += weights.col(other) * magnitudes.col(other);
      total += weights.col(other) * levels[other];
    }
    model.col(t) *= levels[t] / total;
  }
  return model;
}

}  // namespace

std::vector<Grid> power_shares(std::vector<Grid> magnitudes) {
  for (Grid& magnitude : magnitudes) magnitude = magnitude.square();
  make_shares(magnitudes);
  return magnitudes;
}

std::vector<Grid> low_rank_models(std::vector<Grid> magnitudes) {
  NmfOptions options;
  options.rank = kRefinement.rank;
  options.iterations = kRefinement.iterations;
  options.seed = magnitudes.front().rows();
  options.keep_history = false;
  return model_each(std::move(magnitudes), [&](const Grid& own, const Grid& weights) -> Grid {
    return factorize(own, weights, options).factors.product();
  });
}

std::vector<Grid> similar_frame_models(std::vector<Grid> magnitudes) {
  return model_each(std::move(magnitudes), mean_of_similar_frames);
}

}  // namespace stemfill
