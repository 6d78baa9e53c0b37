#include "separate/factors/atoms.h"

#include <algorithm>

#include "core/random.h"
#include "core/tunable.h"
#include "separate/factors/clusters.h"
#include "separate/factors/dictionary.h"

namespace stemfill {
namespace {

struct AtomTuning {
  /// Each template also holds the mean spectrum, with the weight of this many frames.
  float template_prior = tunable("separate.atoms.template_prior", 1e-3F, 1e-5, 1);
  /// The entries of a free basis start uniform between this and 1 more; higher is flatter.
  double free_floor = tunable("separate.atoms.free_floor", 0.1, 0.01, 10);
};
const AtomTuning kAtoms;

}  // namespace

Grid nmf_bases_of(const Grid& magnitudes, int count, NmfOptions options) {
  options.rank = count;
  options.penalty_weight = 0;
  Factors parts = factorize(data_for(options.divergence, magnitudes), {}, options).factors;
  normalise(parts);
  return parts.bases;
}

Grid templates_of(const Grid& magnitudes, int count, std::uint64_t seed) {
  // Distances between square roots (Hellinger's) are close to the KL divergence.
  const Eigen::ArrayXf masses = magnitudes.colwise().sum().transpose();
  const Grid shapes = (magnitudes.rowwise() / masses.transpose()).sqrt();
  const std::vector<Index> labels = cluster(shapes, masses, count, 1, seed);
  const Eigen::ArrayXf prior = kAtoms.template_prior * magnitudes.rowwise().mean();
  Factors templates{prior.replicate(1, count), {}};
  for (Index frame = 0; frame < magnitudes.cols(); ++frame) {
    templates.bases.col(labels[frame]) += magnitudes.col(frame);
  }
  normalise(templates);
  return templates.bases;
}

Grid free_bases(Index bands, int count, std::uint64_t seed, Index owner) {
  Random random(seed, owner);
  Grid flat(bands, count);
  for (float& entry : flat.reshaped())
    entry = static_cast<float>(kAtoms.free_floor + random.uniform());
  return flat;
}

}  // namespace stemfill
