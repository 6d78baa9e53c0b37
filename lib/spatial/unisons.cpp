#include "spatial/unisons.h"

#include <algorithm>

#include "core/tunable.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct UnisonTuning {
  /// Frames in a stretch: about one note.
  int stretch = tunable("separate.bleed.stretch", 12, 4, 500);
  /// Half of a bin's bleed is left in where U u is the inverse of this.
  float caution = tunable("separate.bleed.caution", 400.0F, 30, 2000);
};
const UnisonTuning kUnison;

// The share of each bin's b that is taken out of microphone m.
Signal trust_in(const MicrophoneSpectra& heard, const MicrophoneSpectra& own, Index m) {
  Signal energies(own.rows());
  Signal traces = Signal::Zero(own.rows());
  for (Index index = 0; index < own.panels(); ++index) {
    const Spectrogram bleed = heard.panel(index, m) - own.panel(index, m);
    const Grid products = (own.panel(index, m) * bleed.conjugate()).real();
    energies.segment(index * own.width(), own.width()) = bleed.abs2().rowwise().sum();
    for (Index first = 0; first < own.frames(); first += kUnison.stretch) {
      const Index count = std::min<Index>(kUnison.stretch, own.frames() - first);
      traces.segment(index * own.width(), own.width()) +=
          products.middleCols(first, count).rowwise().sum().max(0);
    }
  }
  const float total = energies.sum() + 1e-20F;
  // A partial fills three bins.
  const Signal doubts = 3 * smoothed(traces.min(energies) / total, {1, 1}, {1});
  const float mean = (doubts * energies).sum() / total;
  const auto power_of = [&](const MicrophoneSpectra& spectra) -> Signal {
    return smoothed(Signal(spectra.power(m).rowwise().sum()), {1, 1}, {1}) + 1e-20F;
  };
  return (power_of(heard) / power_of(own)).min(1).square() /
         (1 + (kUnison.caution * mean * doubts).square());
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
