#include "separate/array_pool.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/assignment.h"
#include "core/tunable.h"

namespace stemfill {
namespace {

struct ArrayPoolTuning {
  /// A fit's weight is this power of its evidence.
  double sharpness = tunable("separate.array.sharpness", 4.0, 0, 20);
  /// The share of a sound's power that may be left in the room one frame later.
  float decay = tunable("separate.array.decay", 0.7F, 0.3, 0.9);
  /// The trust is 0 up to this reliability, and 1 from twice as much.
  double least_reliability = tunable("separate.array.least_reliability", 0.045, 0.01, 0.1);
  /// The support counts for no more than this much of the evidence above its least.
  double evidence_share = tunable("separate.array.evidence_share", 0.3, 0.05, 0.5);
  double least_evidence = tunable("separate.array.least_order_evidence", 1.4, 0.5, 2);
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

// The least of all sources' c.
double clarity_of(const Spectrograms& images) {
  Grid total = Grid::Zero(images[0].rows(), images[0].cols());
  for (const Spectrogram& image : images) total += image.abs2();
  double least = 1;
  for (const Spectrogram& image : images) {
    const Grid power = image.abs2();
    Signal others = Signal::Zero(power.rows());
    double clear = 0;
    for (Index frame = 0; frame < power.cols(); ++frame) {
      const auto own = power.col(frame);
      others = (total.col(frame) - own).max(kArrayPool.decay * others);
      clear += (own.square() / (own + others + 1e-30F)).sum();
    }
    least = std::min(least, clear / (power.sum() + 1e-30));
  }
  return least;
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
  double support = 0;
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
    support += weight * fits[r].permutations.support;
    members.push_back(std::move(fits[r]));
  }
  support = std::min(support, kArrayPool.evidence_share *
                                  ((weights * evidences).sum() - kArrayPool.least_evidence));
  const double reliability = std::fmax(support * std::pow(clarity_of(images), 2), 0);
  trust = std::clamp(reliability / kArrayPool.least_reliability - 1, 0.0, 1.0);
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
