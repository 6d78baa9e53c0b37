#include "spatial/unisons.h"

#include <algorithm>
#include <cmath>

#include "core/tunable.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct UnisonTuning {
  /// Frames in a stretch: about one note.
  int stretch = tunable("separate.bleed.stretch", 12, 4, 500);
  /// Half of a partial's bleed is left in where V v is the inverse of this,
  float lone_caution = tunable("separate.bleed.lone_caution", 150.0F, 0, 1000);
  /// half of the rest where D^3 K u is the inverse of this,
  float partial_caution = tunable("separate.bleed.partial_caution", 1400.0F, 100, 10000);
  /// and half of all where H^3 O Q is the inverse of this.
  float part_caution = tunable("separate.bleed.part_caution", 24000.0F, 4000, 120000);
};
const UnisonTuning kUnison;

constexpr float kNoEnergy = 1e-20F;

// In each bin, sums over the stretches.
struct UnisonSums {
  UnisonSums(const MicrophoneSpectra& heard, const MicrophoneSpectra& own, Index m)
      : kept(Signal::Zero(own.rows())) {
    taken = masked = coherent = locked = traces = kept;
    for (Index index = 0; index < own.panels(); ++index) {
      const auto bins = Eigen::seqN(index * own.width(), own.width());
      for (Index first = 0; first < own.frames(); first += kUnison.stretch) {
        const Index count = std::min<Index>(kUnison.stretch, own.frames() - first);
        const auto s = own.panel(index, m).middleCols(first, count);
        const Spectrogram b = heard.panel(index, m).middleCols(first, count) - s;
        const Signal ss = s.abs2().rowwise().sum() + kNoEnergy;
        const Signal bb = b.abs2().rowwise().sum() + kNoEnergy;
        const Eigen::ArrayXcf sb = (s * b.conjugate()).rowwise().sum();
        const Signal coherence = sb.abs2() / ss / bb;
        const Signal doubtful = bb * (ss / (ss + bb));
        kept(bins) += ss;
        taken(bins) += bb;
        masked(bins) += doubtful;
        coherent(bins) += doubtful * coherence;
        locked(bins) += doubtful * coherence.square();
        traces(bins) += sb.real().max(0).min(bb);
      }
    }
  }

  Signal kept;      // <s, s>
  Signal taken;     // <b, b>
  Signal masked;    // m
  Signal coherent;  // m c
  Signal locked;    // m c^2
  Signal traces;    // Re <s, b>, from 0 to <b, b>
};

// A partial fills three bins.
Signal partial_sums(const Signal& values) { return 3 * smoothed(values, {1, 1}, {1}); }

// The share of each bin's b that is taken out.
Signal trust_in(const UnisonSums& sums) {
  const Signal locked = partial_sums(sums.locked);
  const Signal lone = locked / sums.taken.sum();
  const float mean_lone = (lone * sums.taken).sum() / sums.taken.sum();
  const Signal shares = 1 / (1 + (kUnison.lone_caution * mean_lone * lone).square());

  // The sum over all bins, where b is times its share.
  const auto left = [&](const Signal& energies) {
    return (shares.square() * energies).sum() + kNoEnergy;
  };
  const float taken = left(sums.taken);
  const Signal doubts = shares.square() * partial_sums(sums.masked) / taken;
  const float trace = left(sums.traces) / taken;
  const float coherence = left(sums.coherent) / left(sums.masked);
  const Signal magnitudes = partial_sums(sums.taken).sqrt();
  const float lock = (shares * locked / magnitudes).sum() / (shares * magnitudes).sum();
  const float overlap = (shares * sums.taken.sqrt() * sums.kept.sqrt()).sum() / sums.kept.sum();
  const Signal spectrum = sums.taken / sums.taken.sum();
  const float concentration = (spectrum * partial_sums(spectrum)).sum();
  const auto cube = [](float value) { return value * value * value; };
  return shares / (1 + kUnison.partial_caution * cube(trace) * coherence * doubts) /
         (1 + cube(kUnison.part_caution * cube(lock) * overlap * concentration));
}

}  // namespace

void spare_unisons(const MicrophoneSpectra& heard, MicrophoneSpectra& own) {
  parallel_for(own.channels(), [&](Index m) {
    const Signal spared = 1 - trust_in(UnisonSums(heard, own, m));
    for (Index index = 0; index < own.panels(); ++index) {
      own.panel(index, m) += (heard.panel(index, m) - own.panel(index, m)).colwise() *
                             spared.segment(index * own.width(), own.width()).cast<Complex>();
    }
  });
}

}  // namespace stemfill
