#include "score/lag.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "score/spectra.h"
#include "spectral/fft.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kLeastReach = 4096;
constexpr double kReachSeconds = 0.06;
constexpr Index kMostProbes = 24;
constexpr double kRivalPeak = 0.5;
constexpr double kLeastGain = 1.26;     // 1 dB
constexpr double kLeastLikeness = 0.1;  // below this, the best of so many lags may be chance

/// For a track that is so many times the reach: 2 in a second at 44.1 kHz, 6 in 15 s, 24 in a song.
Index count_probes(Index reaches) {
  return std::min(1 + static_cast<Index>(std::sqrt(static_cast<double>(reaches) / 5)), kMostProbes);
}

/// Generalised cross-correlation with the phase transform (Knapp and Carter 1976). Whitening gives
/// even a bass a peak that is one sample wide.
class LagSearch {
 public:
  LagSearch(const Signals& signals, int rate)
      : signals_(signals),
        reach_(power_of_two_from(std::max(kLeastReach, static_cast<Index>(kReachSeconds * rate)))),
        probes_(count_probes(signals.length() / reach_)),
        taper_(Eigen::ArrayXd::LinSpaced(2 * reach_, 0, std::numbers::pi).sin().square()),
        cross_(4 * reach_, std::ssize(signals.references), std::ssize(signals.estimates)) {
    for (Index probe = 0; probe < probes_; ++probe) add_probe(probe);
  }

  Index lag_of(Index estimate) {
    NegacyclicFft fft(4 * reach_);
    double highest = 0;
    double highest_on_time = 0;
    Index best_reference = 0;
    Index lag = 0;
    for (Index reference = 0; reference < cross_.view().rows; ++reference) {
      cross_.whiten(reference, estimate);
      const auto peaks = cross_.signal(reference, estimate, fft).tail(2 * reach_ + 1).abs();
      highest_on_time = std::max(highest_on_time, peaks[reach_]);
      if (peaks.maxCoeff() <= highest) continue;
      highest = peaks.maxCoeff(&lag);
      lag -= reach_;
      best_reference = reference;
    }
    // One reference may be an echo of another, with which the estimate is on time.
    if (highest_on_time >= kRivalPeak * highest) return 0;
    const double aligned = likeness({best_reference, estimate}, lag);
    const double as_given = likeness({best_reference, estimate}, 0);
    return aligned > kLeastLikeness && 1 - as_given > kLeastGain * (1 - aligned) ? lag : 0;
  }

 private:
  [[nodiscard]] Index start_of(Index probe) const {
    return (2 * probe + 1) * signals_.length() / (2 * probes_) - reach_;
  }

  // Unequal weights keep opposite channels from cancelling.
  static Eigen::ArrayXd downmix(const Samples& samples) {
    Eigen::ArrayXd mono = samples.col(0);
    for (Index channel = 1; channel < samples.cols(); ++channel) mono += 0.4 * samples.col(channel);
    return mono;
  }

  void add_probe(Index probe) {
    Spectra references(4 * reach_, cross_.view().rows, 1);
    Spectra estimates(4 * reach_, 1, cross_.view().columns);
    const Index start = start_of(probe);
    parallel_for(cross_.view().rows + cross_.view().columns, [&](Index stem) {
      NegacyclicFft fft(4 * reach_);
      if (const Index estimate = stem - cross_.view().rows; estimate >= 0) {
        estimates.set(0, estimate,
                      downmix(signals_.estimates[estimate].read(start - reach_, 4 * reach_)), fft);
      } else {
        const Samples samples = signals_.references[stem].read(start, 2 * reach_);
        references.set(stem, 0, taper_ * downmix(samples).reverse(), fft);
      }
    });
    multiply(references.view(), estimates.view(), cross_.view(),
             probe == 0 ? Accumulate::kNo : Accumulate::kYes);
  }

  /// The squared correlation coefficient, over the probes, once `lag` is undone.
  [[nodiscard]] double likeness(StemPair pair, Index lag) const {
    Eigen::Array3d sums = Eigen::Array3d::Zero();
    for (Index probe = 0; probe < probes_; ++probe) {
      const Samples s = signals_.references[pair.reference].read(start_of(probe), 2 * reach_);
      const Samples e = signals_.estimates[pair.estimate].read(start_of(probe) + lag, 2 * reach_);
      sums += Eigen::Array3d((s * e).sum(), s.square().sum(), e.square().sum());
    }
    return sums[0] == 0 ? 0 : sums[0] / sums[1] * sums[0] / sums[2];
  }

  const Signals& signals_;
  Index reach_;
  Index probes_;
  Eigen::ArrayXd taper_;
  Spectra cross_;
};

}  // namespace

std::vector<Index> find_lags(const Signals& signals, int rate) {
  LagSearch search(signals, rate);
  std::vector<Index> lags(signals.estimates.size());
  parallel_for(std::ssize(lags), [&](Index estimate) { lags[estimate] = search.lag_of(estimate); });
  return lags;
}

}  // namespace stemfill
