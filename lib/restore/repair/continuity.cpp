#include "restore/repair/continuity.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/quantile.h"
#include "core/tunable.h"
#include "restore/repair/likelihood.h"
#include "restore/repair/prediction.h"
#include "spectral/fft.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {
namespace {

struct ContinuityTuning {
  /// Each side is three times as long as the gap, and at least these seconds.
  double side = tunable("repair.continuity.side", 0.07, 0.03, 0.25);
  /// The sound is whitened down to a floor with this share of its power.
  double floor = tunable("repair.continuity.floor", 0.5, 0.02, 2);
  /// Spectra are of this many seconds. Their usual change is measured this far on each side.
  double window = tunable("repair.continuity.window", 0.02, 0.01, 0.06);
  double context = tunable("repair.continuity.context", 0.6, 0.2, 1.5);
};
const ContinuityTuning kContinuity;

constexpr Index kWhiteningOrder = kShortOrder / 2;

/// Fisher's z of the concordance 2 a'b / (a'a + b'b). It is about 0 for unrelated sounds.
double agreement(const Waveform& a, const Waveform& b) {
  const double sum = (a + b).square().sum();
  const double difference = (a - b).square().sum();
  const double floor = 1e-6 * (sum + difference);
  return floor > 0 ? std::log((sum + floor) / (difference + floor)) / 2 : 0;
}

/// A filter that evens out the strong parts of the spectrum of two sounds of one length. A single
/// partial agrees by chance far more often than many, so the strongest must not decide alone.
Autoregression whitener_of(const Waveform& before, const Waveform& after) {
  const Index size = before.size();
  const Waveform taper = Waveform::LinSpaced(size, 0, std::numbers::pi).sin().square();
  Waveform lags = Waveform::Zero(kWhiteningOrder + 1);
  for (const Waveform& side : {Waveform(taper * before), Waveform(taper * after)}) {
    for (Index lag = 0; lag < lags.size(); ++lag)
      lags[lag] += (side.head(size - lag) * side.tail(size - lag)).sum();
  }
  lags[0] *= 1 + kContinuity.floor;
  return Autoregression(solve_yule_walker(lags).predictor);
}

/// The log of the squared Hellinger distance between the magnitude spectra of the two ends of
/// `stretch`, each as long as `window`.
double spectral_distance(const WaveformView& stretch, const Waveform& window,
                         RealFft<double>& fft) {
  const auto magnitudes = [&](const WaveformView& frame) -> Waveform {
    fft.time() = window * frame;
    fft.forward();
    return fft.bins().abs2().sqrt();
  };
  const Waveform a = magnitudes(stretch.head(window.size()));
  const Waveform b = magnitudes(stretch.tail(window.size()));
  constexpr double kSame = 1e-4;
  const double total = (a + b).sum();
  return std::log(kSame + (total > 0 ? (a.sqrt() - b.sqrt()).square().sum() / total : 0));
}

/// See Continuity::change.
double change_across(const AudioSource& source, Index channel, Interval gap, Interval room) {
  const int rate = source.shape().rate;
  const Index size = fast_fft_size_near(kContinuity.window * rate);
  const Interval range = gap.widened(samples_in(kContinuity.context, rate)).within(room);
  const Interval across = gap.widened(size);
  if (across.within(range) != across) return 0;
  const Waveform sound = source.read(range.start, range.size()).col(channel);
  const Waveform window = make_window(Window::kHann, size).cast<double>();
  RealFft<double> fft(size);
  const auto distance = [&](Interval stretch) {
    return spectral_distance(stretch.shifted(-range.start).of(sound), window, fft);
  };
  std::vector<double> usual;
  for (const Index direction : {-1, 1}) {
    for (Interval stretch = across.shifted(direction * (gap.size() + size));
         stretch.within(range) == stretch; stretch = stretch.shifted(direction * size)) {
      usual.push_back(distance(stretch));
    }
  }
  if (usual.empty()) return 0;
  return distance(across) - quantile_of(Eigen::ArrayXd::Map(usual.data(), std::ssize(usual)), 0.5);
}

}  // namespace

std::optional<Continuity> continuity_of(const AudioSource& source, Index channel, Interval gap,
                                        Interval room) {
  const Index least = samples_in(kContinuity.side, source.shape().rate);
  const Index side =
      std::min({std::max(3 * gap.size(), least), gap.start - room.start, room.end - gap.end});
  // Each side is continued this far into the other, so that a short gap has enough to compare.
  constexpr double kOverlapSeconds = 0.005;
  const Index most_overlap = samples_in(kOverlapSeconds, source.shape().rate);
  if (side < std::max(most_overlap, kShortOrder)) return std::nullopt;
  Waveform passage = source.read(gap.start - side, gap.size() + 2 * side).col(channel);
  passage -= (passage.head(side) + passage.tail(side)).mean() / 2;
  // One model is fitted to both sides, so that a gliding pitch is continued at its mean.
  const Interval hole{side, side + gap.size()};
  const Waveform predictor =
      fit_predictor(passage, {{0, hole.start}, {hole.end, passage.size()}}, side / 3, hole, side);

  const Waveform before = passage.head(side);
  const Waveform after = passage.tail(side).reverse();
  const Autoregression whitener = whitener_of(before, after);
  const auto whitened_agreement = [&](const Waveform& a, const Waveform& b, Index count) {
    return agreement(whitener.errors(a).tail(count), whitener.errors(b).tail(count));
  };
  const auto continued = [&](const Waveform& past, Index count) {
    Waveform sound(past.size() + count);
    sound << past, extrapolate(predictor, past, count);
    return sound;
  };

  const Index overlap = std::min(most_overlap, side / 3);
  const Index reach = gap.size() + overlap;
  const auto with_itself = [&](const Waveform& past) {
    const Index hidden = std::min(reach, side / 2);
    return whitened_agreement(past, continued(past.head(side - hidden), hidden), hidden);
  };
  const Index count = reach + overlap;
  const Waveform backward = continued(after, reach + kWhiteningOrder).tail(count + kWhiteningOrder);
  return Continuity{whitened_agreement(continued(before, reach), backward.reverse(), count),
                    std::max(std::min(with_itself(before), with_itself(after)), 0.0),
                    change_across(source, channel, gap, room)};
}

}  // namespace stemfill
