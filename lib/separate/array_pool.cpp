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
  /// The trust rises from 0 to 1 between these values of (N - 1) v,
  float least_support = tunable("separate.array.least_support", 0.3F, 0.1, 0.4);
  float full_support = tunable("separate.array.full_support", 0.45F, 0.41, 0.7);
  /// and between these of a stem's c.
  float least_clarity = tunable("separate.array.least_clarity", 0.55F, 0.3, 0.6);
  float full_clarity = tunable("separate.array.full_clarity", 0.65F, 0.61, 0.9);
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

// Each source's c.
Signal clarity_of(const Spectrograms& images) {
  Grid total = Grid::Zero(images[0].rows(), images[0].cols());
  for (const Spectrogram& image : images) total += image.abs2();
  Signal clarity(std::ssize(images));
  for (Index n = 0; const Spectrogram& image : images) {
    const Grid power = image.abs2();
    Signal others = Signal::Zero(power.rows());
    double clear = 0;
    for (Index frame = 0; frame < power.cols(); ++frame) {
      const auto own = power.col(frame);
      others = (total.col(frame) - own).max(kArrayPool.decay * others);
      clear += (own.square() / (own + others + 1e-30F)).sum();
    }
    clarity[n++] = static_cast<float>(clear / (power.sum() + 1e-30));
  }
  return clarity;
}

// From 0 at `low`, and for NaN, to 1 at `high`.
float ramp(float value, float low, float high) {
  return std::fmin(std::fmax((value - low) / (high - low), 0.0F), 1.0F);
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
  float support = 0;
  for (Index r = 0; r < weights.size(); ++r) {
    if (weights[r] == 0) continue;
    const Spectrograms own = aligned_images(fits[r], problem);
    const Eigen::ArrayXXd overlaps = Eigen::ArrayXXd::NullaryExpr(
        sources, sources, [&](Index i, Index j) { return overlap(images[i], own[j]); });
    const std::vector<Index> order = matching(overlaps / (overlaps.abs().maxCoeff() + 1e-30));
    const auto weight = static_cast<float>(weights[r]);
    for (Index n = 0; n < sources; ++n) images[n] += weight * own[order[n]];
    mix_sources(weight * reordering(order), fits[r]);
    support += weight * fits[r].permutations.support;
    members.push_back(std::move(fits[r]));
  }
  trust = ramp(static_cast<float>(sources - 1) * support, kArrayPool.least_support,
               kArrayPool.full_support) *
          clarity_of(images).unaryExpr([](float clarity) {
            return ramp(clarity, kArrayPool.least_clarity, kArrayPool.full_clarity);
          });
}

Eigen::MatrixXf ArrayPool::contrasts() const {
  const Grid own = trust.replicate(1, trust.size());
  const Eigen::MatrixXf pairs = own.min(own.transpose()) / trust.size();
  return Eigen::MatrixXf(pairs.rowwise().sum().asDiagonal()) - pairs;
}

void mix_sources(const Eigen::MatrixXf& mixing, ArrayFit& fit) {
  auto by_source = fit.permutations.probabilities.reshaped(Eigen::AutoSize, mixing.cols());
  by_source = (by_source.matrix() * mixing.transpose()).eval();
}

Eigen::MatrixXf reordering(const std::vector<Index>& order) {
  const Index sources = std::ssize(order);
  return Eigen::MatrixXf::Identity(sources, sources)(order, Eigen::indexing::all);
}

}  // namespace stemfill
