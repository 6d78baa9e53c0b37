#include "spatial/reverberation.h"

#include <vector>

#include "core/tunable.h"
#include "stemfill/core/interval.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct ReverberationTuning {
  /// The share of a sound's power that may be left in the room one frame later.
  float decay = tunable("separate.array.decay", 0.7F, 0.3, 0.9);
  /// The log odds that an estimate is another's reverberation,
  float ringing = tunable("separate.array.ringing", 0.7F, -3, 3);
  /// what they gain if it only follows the other,
  float following = tunable("separate.array.following", 10.0F, 3, 25);
  /// and what they lose if it stands clear of it.
  float clear = tunable("separate.array.clear", 7.0F, 2, 15);
};
const ReverberationTuning kReverberation;

Signal lagged_products(const Spectrogram& late, const Spectrogram& early) {
  Eigen::ArrayXcf sums = Eigen::ArrayXcf::Zero(late.rows());
  for (Index frame = 1; frame < late.cols(); ++frame) {
    sums += late.col(frame) * early.col(frame - 1).conjugate();
  }
  return sums.abs();
}

}  // namespace

Signal clear_power(const Grid& power, const Grid& others) {
  Signal ringing = Signal::Zero(power.rows());
  Signal clear = ringing;
  for (Index frame = 0; frame < power.cols(); ++frame) {
    ringing = others.col(frame).max(kReverberation.decay * ringing);
    clear += power.col(frame).square() / (power.col(frame) + ringing + 1e-30F);
  }
  return clear;
}

Grid reverberation_owners(std::span<const Spectrogram> images) {
  const Index sources = std::ssize(images);
  std::vector<Grid> powers;
  Grid energies(images[0].rows(), sources);
  for (Index k = 0; k < sources; ++k) {
    energies.col(k) = powers.emplace_back(images[k].abs2()).rowwise().sum() + 1e-18F;
  }
  Grid owners(energies.rows(), sources * sources);
  parallel_for(sources, [&](Index k) {
    Grid shares = Grid::Zero(energies.rows(), sources);
    for (Index n = 0; n < sources; ++n) {
      if (n == k) continue;
      const Signal following =
          lobe_sums(lagged_products(images[k], images[n]) - lagged_products(images[n], images[k])) /
          lobe_sums((energies.col(k) * energies.col(n)).sqrt());
      const Signal clear =
          lobe_sums(clear_power(powers[k], powers[n])) / lobe_sums(energies.col(k));
      shares.col(n) = (kReverberation.ringing + kReverberation.following * following -
                       kReverberation.clear * clear)
                          .logistic();
    }
    const Signal given = shares.rowwise().sum();
    shares.colwise() /= given.max(1);
    shares.col(k) = 1 - given.min(1);
    owners(Eigen::indexing::all, Eigen::seqN(k, sources, sources)) = shares;
  });
  return owners;
}

Signal lobe_sums(const Signal& values) {
  return Signal::NullaryExpr(values.size(), [&](Index bin) {
    return Interval{bin, bin + 1}.widened(2).within({0, values.size()}).of(values).sum();
  });
}

}  // namespace stemfill
