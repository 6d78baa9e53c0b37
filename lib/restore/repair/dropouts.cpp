#include "restore/repair/dropouts.h"

#include <map>
#include <utility>

#include "core/tunable.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct DropoutTuning {
  /// A plain cut has one vote. It has this loudness, and this height: a gate acts near zero.
  double loudness = tunable("repair.dropouts.loudness", 0.55, 0.2, 1);
  double height = tunable("repair.dropouts.height", 0.07, 0.01, 0.3);
  /// It lasts at most the seconds of a lost packet or buffer, or this many other cuts are as long,
  /// to the sample.
  double packet = tunable("repair.dropouts.packet", 0.025, 0.01, 0.06);
  Index twins = tunable("repair.dropouts.twins", Index{3}, 1, 6);
  /// The votes of any other cut, and of a pause whose sides reach this share of the level.
  double other_cut = tunable("repair.dropouts.other_cut", -0.25, -1, 0);
  double pause = tunable("repair.dropouts.pause", -2.0, -4, -0.2);
  double level_share = tunable("repair.dropouts.level_share", 0.3, 0.02, 1);
  /// The flats within this many seconds vote.
  double reach = tunable("repair.dropouts.reach", 5.0, 1, 15);

  /// A sound goes on across a cut if it changes by at most these dB, and this many times its drift.
  double least_change = tunable("repair.dropouts.least_change", 1.0, 0.3, 4);
  double drifts = tunable("repair.dropouts.drifts", 16.0, 4, 50);
  /// Across a cut that is longer than a packet, it also changes by at most these dB.
  double most_change = tunable("repair.dropouts.most_change", 5.0, 2, 20);

  /// A rhythm is sought within this many seconds. Its rests take this share of their period.
  double bar = tunable("repair.dropouts.bar", 1.5, 0.5, 3);
  double rest = tunable("repair.dropouts.rest", 0.03, 0.01, 0.3);
};
const DropoutTuning kDropouts;

/// Whether `flats` are the rests of a sequencer or a beeper: a third of them, and at least two, end
/// a period that was seen before.
bool is_rhythm(std::span<const Flat> flats, int rate) {
  constexpr double kJitterSeconds = 0.00025;
  const Index jitter = std::max<Index>(samples_in(kJitterSeconds, rate), 1);
  std::vector<Index> periods;
  Index last_end = 0;
  Index beats = 0;
  for (const Flat& flat : flats) {
    const auto length = static_cast<double>(flat.span.size());
    const Index period = flat.span.end - std::exchange(last_end, flat.span.end);
    // Lost packets lie on a grid too, so a flat as short as they must repeat the last period.
    auto earlier = std::span(periods);
    if (length <= kDropouts.packet * rate && !earlier.empty()) earlier = earlier.last(1);
    if (length >= kDropouts.rest * static_cast<double>(period) &&
        std::ranges::any_of(earlier,
                            [&](Index other) { return std::abs(period - other) <= jitter; }))
      ++beats;
    periods.push_back(period);
  }
  return beats >= 2 && 3 * beats >= std::ssize(periods);
}

/// Whether the sound after `cut` continues the one before. Rests and mutes lie between two sounds.
bool is_continued(const Flat& cut, bool is_short) {
  return cut.change <= kDropouts.least_change + kDropouts.drifts * cut.drift &&
         (is_short || cut.change <= kDropouts.most_change);
}

enum class Silence { kPause, kCut, kPlainCut };

/// What one of `flats` is.
Silence classify(const Flat& flat, std::span<const Flat> flats, int rate) {
  const auto within = [&](double seconds) {
    return flats_within(flats, flat.span.widened(samples_in(seconds, rate)));
  };
  const bool is_short = flat.span.size() <= samples_in(kDropouts.packet, rate);
  if (!flat.is_cut || !is_continued(flat, is_short) || is_rhythm(within(kDropouts.bar), rate))
    return Silence::kPause;
  const auto is_twin = [&](const Flat& other) {
    return other.is_cut && &other != &flat && std::abs(other.span.size() - flat.span.size()) <= 1;
  };
  const bool is_plain =
      flat.loudness >= kDropouts.loudness && flat.height >= kDropouts.height &&
      (is_short || std::ranges::count_if(within(kDropouts.reach), is_twin) >= kDropouts.twins);
  return is_plain ? Silence::kPlainCut : Silence::kCut;
}

/// The cuts of one channel, each as a dropout or a possible one.
std::map<Interval, Damage> judge_cuts(std::span<const Flat> flats, const AudioShape& shape) {
  std::vector<Silence> kinds;
  for (const Flat& flat : flats) kinds.push_back(classify(flat, flats, shape.rate));
  const auto kind_of = [&](const Flat& flat) { return kinds[&flat - flats.data()]; };
  const auto votes_on = [&](const Flat& cut) {
    double votes = 0;
    for (const Flat& flat :
         flats_within(flats, cut.span.widened(samples_in(kDropouts.reach, shape.rate)))) {
      const bool is_between_sounds = flat.span.start > 1 && flat.span.end < shape.length;
      if (kind_of(flat) == Silence::kPlainCut) {
        votes += 1;
      } else if (kind_of(flat) == Silence::kCut) {
        votes += &flat == &cut ? 0 : kDropouts.other_cut;
      } else if (is_between_sounds && flat.louder >= kDropouts.level_share * cut.quieter) {
        votes += kDropouts.pause;
      }
    }
    return votes;
  };
  std::map<Interval, Damage> cuts;
  for (const Flat& flat : flats) {
    if (!flat.is_cut) continue;
    const bool is_dropout = kind_of(flat) != Silence::kPause && votes_on(flat) > 0;
    cuts[flat.span] = is_dropout ? Damage::kDropout : Damage::kPossibleDropout;
  }
  return cuts;
}

/// Whether exactly `span` of `samples` is flat, and too long to be so by chance.
bool is_same_flat(const WaveformView& samples, Interval span) {
  constexpr Index kShortest = 12;
  const double value = samples[span.start];
  return span.size() >= kShortest && (span.of(samples) == value).all() &&
         samples[span.start - 2] != value && samples[span.end] != value;
}

}  // namespace

// A stream loses all its channels at once, so a dropout in one confirms the same flat in another.
// One that all share becomes a single fault.
Faults find_dropouts(const AudioSource& source, const std::vector<std::vector<Flat>>& flats) {
  const AudioShape shape = source.shape();
  std::vector<std::map<Interval, Damage>> cuts(shape.channels);
  parallel_for(shape.channels,
               [&](Index channel) { cuts[channel] = judge_cuts(flats[channel], shape); });
  std::map<Interval, Damage> spans;
  for (const auto& own : cuts) {
    for (const auto& [span, kind] : own) {
      if (kind == Damage::kDropout || !spans.contains(span)) spans[span] = kind;
    }
  }

  Faults faults;
  for (const auto& [span, kind] : spans) {
    const Interval around{span.start - 2, span.end + 1};  // a cut has longer sides than these
    Samples samples;
    Faults shared;
    for (Index channel = 0; channel < shape.channels; ++channel) {
      if (!cuts[channel].contains(span)) {
        if (std::ranges::any_of(flats_within(flats[channel], span), &Flat::is_cut)) continue;
        if (samples.size() == 0) samples = source.read(around.start, around.size());
        if (!is_same_flat(samples.col(channel), span.shifted(-around.start))) continue;
      }
      shared.push_back({kind, span, channel});
    }
    if (std::ssize(shared) == shape.channels) shared = {{kind, span}};
    faults.insert(faults.end(), shared.begin(), shared.end());
  }
  return faults;
}

}  // namespace stemfill
