#include "separate/atoms.h"

#include <algorithm>

#include "core/random.h"
#include "core/tunable.h"
#include "io/resampled_source.h"
#include "separate/clusters.h"
#include "separate/dictionary.h"

namespace stemfill {
namespace {

struct AtomTuning {
  /// An example is trusted up to this share of its sample rate.
  double pass_band = tunable("separate.atoms.pass_band", 0.45, 0.35, 0.5);
  /// Each template also holds the mean spectrum, with the weight of this many frames.
  float template_prior = tunable("separate.atoms.template_prior", 1e-3F, 1e-5, 1);
  /// The entries of a free basis start uniform between this and 1 more; higher is flatter.
  double free_floor = tunable("separate.atoms.free_floor", 0.1, 0.01, 10);
};
const AtomTuning kAtoms;

void extend_upward(Grid& magnitudes, Index known, Index octave_below, const Eigen::ArrayXf& shape) {
  const Index missing = magnitudes.rows() - known;
  const Index top = known - octave_below;
  if (missing == 0 || top == 0) return;
  const float reference = shape.segment(octave_below, top).sum();
  for (auto frame : magnitudes.colwise()) {
    frame.tail(missing) = frame.segment(octave_below, top).sum() / reference * shape.tail(missing);
  }
}

}  // namespace

double pass_band(const AudioSource& example, int rate) {
  return example.shape().rate < rate ? kAtoms.pass_band * example.shape().rate : rate / 2.0;
}

Grid example_magnitudes(const AudioSources& examples, const StftSettings& settings, int rate,
                        const Bands& bands, const Eigen::ArrayXf& mixture) {
  StftSettings sparse = settings;
  sparse.hop = std::max(settings.hop, settings.size / 2);
  Grid all(bands.count(), 0);
  for (const AudioSource* example : examples) {
    const TrainingSet training = training_set_of(ResampledSource(*example, rate), sparse);
    if (training.is_silent) {
      throw Error("the example {} is silent; give one in which the source is heard",
                  example->name());
    }
    Grid magnitudes = bands.magnitudes(training.spectra);
    if (example->shape().rate < rate) {
      const double edge = pass_band(*example, rate);
      extend_upward(magnitudes, bands.count_below(edge), bands.count_below(edge / 2), mixture);
    }
    all.conservativeResize(Eigen::NoChange, all.cols() + magnitudes.cols());
    all.rightCols(magnitudes.cols()) = magnitudes;
  }
  return all;
}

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
