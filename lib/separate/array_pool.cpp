#include "separate/array_pool.h"

#include <algorithm>

#include "core/assignment.h"
#include "core/tunable.h"

namespace stemfill {
namespace {

struct ArrayPoolTuning {
  /// A fit's weight is this power of its evidence.
  double sharpness = tunable("separate.array.sharpness", 4.0, 0, 20);
  /// From this product of d and the evidence on, the mean of the fits is used whole.
  double reliability = tunable("separate.array.reliability", 1.3, 0.3, 3);
};
const ArrayPoolTuning kArrayPool;

double overlap(const Spectrogram& a, const Spectrogram& b) {
  return a.reshaped().matrix().dot(b.reshaped().matrix()).real();
}

Spectrograms aligned_images(const ArrayFit& fit, const ArrayProblem& problem) {
  const Index sources = fit.model.sources();
  Spectrograms images;
  for (Index n = 0; n < sources; ++n) {
    images.push_back(
        problem.image_of(fit, fit.permutations.probabilities.middleCols(n * sources, sources)));
  }
  return images;
}

// d
double distinctness_of(const Spectrograms& images) {
  Spectrogram mixture = Spectrogram::Zero(images[0].rows(), images[0].cols());
  double energy = 0;
  for (const Spectrogram& image : images) {
    mixture += image;
    energy += overlap(image, image);
  }
  const auto sources = static_cast<double>(images.size());
  return (sources * energy / (overlap(mixture, mixture) + 1e-30) - 1) / (sources - 1);
}

}  // namespace

ArrayPool::ArrayPool(std::vector<ArrayFit> fits, const ArrayProblem& problem) {
  const Eigen::ArrayXd evidences = Eigen::ArrayXd::NullaryExpr(std::ssize(fits), [&](Index r) {
    return std::fmax(fits[r].permutations.evidence, 1e-6);  // also in place of NaN
  });
  Eigen::ArrayXd weights = (evidences / evidences.maxCoeff()).pow(kArrayPool.sharpness);
  constexpr double kLeastWeight = 0.1;
  weights = (weights < kLeastWeight).select(0, weights);
  weights /= weights.sum();

  // Each fit's sources are paired with the mean of those before it.
  const Index sources = problem.delays.cols();
  images.assign(sources, Spectrogram::Zero(problem.spectra.bins(), problem.spectra.frames()));
  for (Index r = 0; r < weights.size(); ++r) {
    if (weights[r] == 0) continue;
    const Spectrograms own = aligned_images(fits[r], problem);
    const Eigen::ArrayXXd overlaps = Eigen::ArrayXXd::NullaryExpr(
        sources, sources, [&](Index i, Index j) { return overlap(images[i], own[j]); });
    const std::vector<Index> order = matching(overlaps / (overlaps.abs().maxCoeff() + 1e-30));
    const auto weight = static_cast<float>(weights[r]);
    for (Index n = 0; n < sources; ++n) images[n] += weight * own[order[n]];
    reorder_sources(order, fits[r]);
    fits[r].permutations.probabilities *= weight;
    members.push_back(std::move(fits[r]));
  }
  trust = std::clamp(distinctness_of(images) * (weights * evidences).sum() / kArrayPool.reliability,
                     0.0, 1.0);
  for (ArrayFit& member : members) member.permutations.probabilities *= static_cast<float>(trust);
}

void reorder_sources(const std::vector<Index>& order, ArrayFit& fit) {
  const Index sources = std::ssize(order);
  Grid& probabilities = fit.permutations.probabilities;
  const Grid old = probabilities;
  for (Index n = 0; n < sources; ++n) {
    probabilities.middleCols(n * sources, sources) = old.middleCols(order[n] * sources, sources);
  }
}

}  // namespace stemfill
