#include "spatial/unisons.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/tunable.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct UnisonTuning {
  /// Frames in a stretch: about one note.
  int stretch = tunable("separate.bleed.stretch", 12, 4, 500);
  /// Half of a bin's bleed is left in where U u is the inverse of this,
  float partial_caution = tunable("separate.bleed.partial_caution", 30.0F, 10, 400);
  /// and half of the rest where D U u^(1/4) is the inverse of this.
  float caution = tunable("separate.bleed.caution", 220.0F, 30, 600);
};
const UnisonTuning kUnison;

// The share of each bin's b that is taken out of microphone m.
Signal trust_in(const MicrophoneSpectra& heard, const MicrophoneSpectra& own, Index m) {
  Signal energies(own.rows());
  Signal traces = Signal::Zero(own.rows());
  Signal coherent = Signal::Zero(own.rows());
  for (Index index = 0; index < own.panels(); ++index) {
    const auto bins = Eigen::seqN(index * own.width(), own.width());
    const auto kept = own.panel(index, m);
    const Spectrogram bleed = heard.panel(index, m) - kept;
    energies(bins) = bleed.abs2().rowwise().sum();
    for (Index first = 0; first < own.frames(); first += kUnison.stretch) {
      const Index count = std::min<Index>(kUnison.stretch, own.frames() - first);
      const auto stretch = kept.middleCols(first, count);
      const Eigen::ArrayXcf products =
          (stretch * bleed.middleCols(first, count).conjugate()).rowwise().sum();
      traces(bins) += products.real().max(0);
      coherent(bins) += products.abs2() / (stretch.abs2().rowwise().sum() + 1e-20F);
    }
  }
  // Gives u and U, where these shares of b are taken out. A partial fills three bins.
  const auto doubts_at = [&](const Signal& shares) {
    const Signal weights = shares.square() / ((shares.square() * energies).sum() + 1e-20F);
    const Signal doubts = 3 * smoothed(Signal(weights * coherent), {1, 1}, {1});
    return std::pair(doubts, (doubts * weights * energies).sum());
  };
  const auto [first_doubts, first_mean] = doubts_at(Signal::Ones(own.rows()));
  const Signal shares = 1 / (1 + (kUnison.partial_caution * first_mean * first_doubts).square());
  const auto [doubts, mean] = doubts_at(shares);
  const Signal left = shares.square() * energies;
  const float risk = mean * (shares * traces).min(left).sum() / (left.sum() + 1e-20F);
  const auto power_of = [&](const MicrophoneSpectra& spectra) -> Signal {
    return smoothed(Signal(spectra.power(m).rowwise().sum()), {1, 1}, {1}) + 1e-20F;
  };
  return shares * (power_of(heard) / power_of(own)).min(1).square() /
         (1 + std::pow(kUnison.caution * risk, 2.0F) * doubts.sqrt());
}

}  // namespace

void spare_unisons(const MicrophoneSpectra& heard, MicrophoneSpectra& own) {
  parallel_for(own.channels(), [&](Index m) {
    const Signal spared = 1 - trust_in(heard, own, m);
    for (Index index = 0; index < own.panels(); ++index) {
      own.panel(index, m) += (heard.panel(index, m) - own.panel(index, m)).colwise() *
                             spared.segment(index * own.width(), own.width()).cast<Complex>();
    }
  });
}

}  // namespace stemfill
