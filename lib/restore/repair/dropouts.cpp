#include "restore/repair/dropouts.h"

#include <map>
#include <utility>

#include "core/tunable.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct DropoutTuning {
  // A short, abrupt cut in loud sound that goes on unchanged scores 1.
  /// That falls by these for each second of its length, and for each factor of e in its loudness,
  /// its abruptness and its mismatch.
  double length = tunable("repair.dropouts.length", 6.5, 0, 15);
  double loudness = tunable("repair.dropouts.loudness", 1.5, 0, 3);
  double abruptness = tunable("repair.dropouts.abruptness", 0.5, 0, 1.5);
  double mismatch = tunable("repair.dropouts.mismatch", 0.15, 0, 0.5);
  /// It rises by this if another cut is as long, to the sample.
  double twin = tunable("repair.dropouts.twin", 0.5, 0, 1.5);
  /// No cut scores less than minus this, and the scores must add up to this.
  double margin = tunable("repair.dropouts.margin", 0.15, 0, 1);
  /// A pause scores minus this. From this mismatch on, a cut is a pause before a new sound.
  double pause = tunable("repair.dropouts.pause", 1.5, 0.2, 4);
  double new_sound = tunable("repair.dropouts.new_sound", 20.0, 2, 100);

  /// The scores within this many seconds count, but no negative one below this share of the level.
  double reach = tunable("repair.dropouts.reach", 5.0, 1, 15);
  double level_share = tunable("repair.dropouts.level_share", 0.3, 0.02, 1);
  /// Cuts are a rhythm if they take this share of the time, or this share and come on a beat.
  double dense = tunable("repair.dropouts.dense", 0.25, 0.1, 0.7);
  double on_beat = tunable("repair.dropouts.on_beat", 0.03, 0.01, 0.3);
  /// They are a gate's chatter if this many have sides too short for a model.
  Index chatter = tunable("repair.dropouts.chatter", Index{8}, 3, 40);
};
const DropoutTuning kDropouts;

/// Whether the `flats` in `range` are the rests of a sequencer, a beeper or a chattering gate.
bool is_rhythm(std::span<const Flat> flats, Interval range, int rate) {
  constexpr Index kFewestBeats = 3;
  // Lost packets lie on a grid too, so a short flat is on the beat only if it repeats the last
  // period. A longer one may repeat any.
  const Index longest_packet = samples_in(0.025, rate);
  const Index jitter = std::max<Index>(samples_in(0.00025, rate), 1);
  const Index shortest = samples_in(0.002, rate);
  std::vector<Index> periods;
  Index last_end = 0;
  Index beats = 0;
  Index crowded = 0;
  double silent = 0;
  for (const Flat& flat : flats_within(flats, range)) {
    const auto length = static_cast<double>(flat.span.size());
    if (flat.is_cut) silent += length;
    if (flat.is_cut && !flat.mismatch) ++crowded;
    if (flat.span.size() < shortest) continue;
    const Index period = flat.span.end - std::exchange(last_end, flat.span.end);
    const auto earlier = std::span(periods).last(flat.span.size() > longest_packet
                                                     ? periods.size()
                                                     : std::min<std::size_t>(periods.size(), 1));
    if (length >= kDropouts.on_beat * static_cast<double>(period) &&
        std::ranges::any_of(earlier,
                            [&](Index other) { return std::abs(period - other) <= jitter; }))
      ++beats;
    periods.push_back(period);
  }
  return crowded >= kDropouts.chatter ||
         silent >= kDropouts.dense * static_cast<double>(range.size()) ||
         (beats >= kFewestBeats && 3 * beats >= std::ssize(periods));
}

/// The score of one of `flats`; unset for a pause.
std::optional<double> score_of(const Flat& flat, std::span<const Flat> flats,
                               const AudioShape& shape) {
  constexpr double kBar = 1.5;  // seconds on each side in which a rhythm is sought
  if (!flat.is_cut || !(flat.mismatch.value_or(0) < kDropouts.new_sound) ||
      is_rhythm(flats, flat.span.widened(samples_in(kBar, shape.rate)).within({0, shape.length}),
                shape.rate))
    return std::nullopt;
  if (!flat.mismatch) return 0;
  const bool has_twin = std::ranges::any_of(
      flats_within(flats, flat.span.widened(samples_in(kDropouts.reach, shape.rate))),
      [&](const Flat& other) {
        return other.is_cut && &other != &flat &&
               std::abs(other.span.size() - flat.span.size()) <= 1;
      });
  const double score = 1 + (has_twin ? kDropouts.twin : 0) -
                       kDropouts.length * static_cast<double>(flat.span.size()) / shape.rate +
                       kDropouts.loudness * std::min(std::log(flat.loudness), 0.0) +
                       kDropouts.abruptness * std::min(std::log(flat.abruptness) + 1, 0.0) -
                       kDropouts.mismatch * std::max(std::log(*flat.mismatch), 0.0);
  return std::max(score, -kDropouts.margin);
}

/// The cuts of one channel, each as a dropout or a possible one.
std::map<Interval, Damage> judge_cuts(std::span<const Flat> flats, const AudioShape& shape) {
  std::vector<std::optional<double>> scores;
  for (const Flat& flat : flats) scores.push_back(score_of(flat, flats, shape));
  const auto is_dropout = [&](const Flat& cut) {
    if (!scores[&cut - flats.data()]) return false;
    double sum = 0;
    for (const Flat& flat :
         flats_within(flats, cut.span.widened(samples_in(kDropouts.reach, shape.rate)))) {
      const double score = scores[&flat - flats.data()].value_or(-kDropouts.pause);
      const bool is_between_sounds = flat.span.start > 1 && flat.span.end < shape.length;
      const bool is_as_loud = flat.louder >= kDropouts.level_share * cut.quieter;
      if (score > 0 || (&flat != &cut && is_between_sounds && is_as_loud)) sum += score;
    }
    return sum > kDropouts.margin;
  };
  std::map<Interval, Damage> cuts;
  for (const Flat& flat : flats) {
    if (flat.is_cut)
      cuts[flat.span] = is_dropout(flat) ? Damage::kDropout : Damage::kPossibleDropout;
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
