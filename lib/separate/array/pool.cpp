#include "separate/array/pool.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/assignment.h"
#include "core/tunable.h"
#include "separate/splitter.h"
#include "spatial/reverberation.h"

namespace stemfill {
namespace {

struct ArrayPoolTuning {
  /// A fit's weight is this power of its evidence.
  double sharpness = tunable("separate.array.sharpness", 4.0, 0, 20);
  /// A partial's doubt is this many times its share of the power,
  float leverage = tunable("separate.array.leverage", 2.0F, 0, 8);
  /// and falls by a factor of e with this much support from its place.
  float placed = tunable("separate.array.placed", 0.05F, 0.01, 0.2);
  /// The trust rises from 0 to 1 between these values of (N - 1) v,
  float least_support = tunable("separate.array.least_support", 0.3F, 0.1, 0.4);
  float full_support = tunable("separate.array.full_support", 0.45F, 0.41, 0.7);
  /// and between these of a stem's c.
  float least_clarity = tunable("separate.array.least_clarity", 0.55F, 0.3, 0.6);
  float full_clarity = tunable("separate.array.full_clarity", 0.65F, 0.61, 0.9);
  /// It falls from 1 to 0 between these of L + rho / 3.
  float least_risk = tunable("separate.array.least_risk", 0.99F, 0.9, 1.01);
  float full_risk = tunable("separate.array.full_risk", 1.04F, 1.02, 1.2);
  /// That fall is undone as the power spreads over this many partials, and up to twice as many.
  float partials = tunable("separate.array.many_partials", 30.0F, 15, 100);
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
Signal clarity_of(const Spectrograms& images, const Grid& total) {
  return Signal::NullaryExpr(std::ssize(images), [&](Index n) {
    const Grid power = images[n].abs2();
    return clear_power(power, total - power).sum() / (power.sum() + 1e-30F);
  });
}

// Each bin's d, from its share of the power and that of its partial.
Signal doubts_of(const Signal& shares, const Signal& partials, const Signal& placed) {
  const Signal support = (lobe_sums(shares * placed) / partials).max(0);
  return (kArrayPool.leverage * partials * (-support / kArrayPool.placed).exp()).min(1);
}

// rho, for the stems as they are once the `doubts` have drawn them towards equal shares.
float confusion_of(const Spectrograms& images, const Signal& doubts) {
  Spectrogram mixture = Spectrogram::Zero(images[0].rows(), images[0].cols());
  for (const Spectrogram& image : images) mixture += image;
  double most = 0;
  for (const Spectrogram& image : images) {
    const Spectrogram stem =
        image +
        (mixture / static_cast<float>(images.size()) - image).colwise() * doubts.cast<Complex>();
    const Spectrogram rest = mixture - stem;
    most = std::max(
        most, overlap(stem, rest) / (std::sqrt(overlap(stem, stem) * overlap(rest, rest)) + 1e-30));
  }
  return static_cast<float>(most);
}

// In each bin, `part(n)` becomes the sum of the shares that source n owns of all parts.
template <class Array, class Part>
void redistribute(const Grid& owners, Index sources, const Part& part) {
  std::vector<Array> given;
  for (Index k = 0; k < sources; ++k) {
    given.emplace_back(part(k));
    part(k).setZero();
  }
  for (Index pair = 0; pair < owners.cols(); ++pair) {
    part(pair / sources) +=
        given[pair % sources].colwise() * owners.col(pair).cast<typename Array::Scalar>().eval();
  }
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
  float lockstep = 0;
  Signal placed = Signal::Zero(problem.spectra.bins());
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
    lockstep += weight * fits[r].permutations.lockstep;
    placed += weight * fits[r].permutations.placed;
    members.push_back(std::move(fits[r]));
  }

  Grid total = Grid::Zero(problem.spectra.bins(), problem.spectra.frames());
  for (const Spectrogram& image : images) total += image.abs2();
  const Signal clarity = clarity_of(images, total);
  const auto rivals = static_cast<float>(sources - 1);
  const Signal shares = total.rowwise().sum() / (total.sum() + 1e-20F);
  const Signal partials = lobe_sums(shares) + 1e-30F;
  const Signal doubts = doubts_of(shares, partials, rivals * placed);
  certainties.setOnes(problem.spectra.rows());
  certainties.head(doubts.size()) -= doubts;

  const Grid owners = reverberation_owners(images);
  redistribute<Spectrogram>(owners, sources, [&](Index n) -> Spectrogram& { return images[n]; });
  for (ArrayFit& member : members) {
    redistribute<Grid>(owners, sources, [&](Index n) {
      return member.permutations.probabilities.block(0, n * sources, owners.rows(), sources);
    });
  }

  const float risk = lockstep + confusion_of(images, doubts) / 3;
  const float spread = 1 / (shares * partials).sum();
  trust = ramp(rivals * support, kArrayPool.least_support, kArrayPool.full_support) *
          std::max(ramp(risk, kArrayPool.full_risk, kArrayPool.least_risk),
                   ramp(spread, kArrayPool.partials, 2 * kArrayPool.partials)) *
          clarity.unaryExpr([](float own) {
            return ramp(own, kArrayPool.least_clarity, kArrayPool.full_clarity);
          });
}

Eigen::MatrixXf ArrayPool::contrasts() const {
  const Grid own = trust.replicate(1, trust.size());
  return contrasts_of(own.min(own.transpose()));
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
