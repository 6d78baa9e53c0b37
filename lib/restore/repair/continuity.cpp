#include "restore/repair/continuity.h"

#include <algorithm>
#include <cmath>

#include "core/tunable.h"
#include "restore/repair/likelihood.h"
#include "restore/repair/prediction.h"

namespace stemfill {
namespace {

struct ContinuityTuning {
  /// Each side is three times as long as the gap, and at least these seconds.
  double side = tunable("repair.continuity.side", 0.07, 0.03, 0.25);
  /// The sides must agree to this share of what the sound does with itself, and to within this
  /// much.
  double share = tunable("repair.continuity.share", 0.15, 0.05, 0.6);
  double shortfall = tunable("repair.continuity.shortfall", 1.25, 0.5, 3);
};
const ContinuityTuning kContinuity;

/// Fisher's z of the concordance 2 a'b / (a'a + b'b). It is about 0 for unrelated sounds.
double agreement(const Waveform& a, const Waveform& b) {
  const double sum = (a + b).square().sum();
  const double difference = (a - b).square().sum();
  const double floor = 1e-6 * (sum + difference);
  return floor > 0 ? std::log((sum + floor) / (difference + floor)) / 2 : 0;
}

}  // namespace

double continuity_of(const AudioSource& source, Index channel, Interval gap, Interval room) {
  const Index least = samples_in(kContinuity.side, source.shape().rate);
  const Index side =
      std::min({std::max(3 * gap.size(), least), gap.start - room.start, room.end - gap.end});
  if (side < kShortOrder) return 0;
  Waveform passage = source.read(gap.start - side, gap.size() + 2 * side).col(channel);
  passage -= (passage.head(side) + passage.tail(side)).mean() / 2;
  // One model is fitted to both sides, so that a gliding pitch is continued at its mean.
  const Interval hole{side, side + gap.size()};
  const Waveform predictor =
      fit_predictor(passage, {{0, hole.start}, {hole.end, passage.size()}}, side / 3, hole, side);

  // Each side is continued a little into the other, so that a short gap has enough to compare.
  constexpr double kOverlapSeconds = 0.005;
  const Index overlap = std::min(samples_in(kOverlapSeconds, source.shape().rate), side / 3);
  const Index reach = gap.size() + overlap;
  const auto continued = [&](const Waveform& past) {
    Waveform sound(overlap + reach);
    sound << past.tail(overlap), extrapolate(predictor, past, reach);
    return sound;
  };
  const auto with_itself = [&](const Waveform& past) {
    const Index hidden = std::min(reach, side / 2);
    return agreement(past.tail(hidden), extrapolate(predictor, past.head(side - hidden), hidden));
  };
  const Waveform before = passage.head(side);
  const Waveform after = passage.tail(side).reverse();
  const double usual = std::max(std::min(with_itself(before), with_itself(after)), 0.0);
  return agreement(continued(before), continued(after).reverse()) -
         std::max(kContinuity.share * usual, usual - kContinuity.shortfall);
}

}  // namespace stemfill
