#include "restore/repair/dropouts.h"

#include <map>
#include <utility>

#include "core/tunable.h"
#include "restore/repair/continuity.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct DropoutTuning {
  /// A plain cut has this loudness. If it lasts longer than the seconds of a lost packet or buffer,
  /// it has this many others of its length, to the sample.
  double loudness = tunable("repair.dropouts.loudness", 0.5, 0.2, 1);
  double packet = tunable("repair.dropouts.packet", 0.025, 0.01, 0.06);
  Index twins = tunable("repair.dropouts.twins", Index{3}, 1, 6);
  /// And the quietness of the cuts around it gives a gate at most this many nats.
  double gate = tunable("repair.dropouts.gate", 3.0, 1, 10);

  /// The sides of a cut must agree to within this much of what the sound does with itself, and
  /// those of a short one to this share of it.
  double shortfall = tunable("repair.dropouts.shortfall", 1.0, 0.5, 3);
  double share = tunable("repair.dropouts.share", 0.2, 0.05, 0.6);
  /// A change of the spectrum counts against a cut by this much, beyond this allowance.
  double change = tunable("repair.dropouts.change", 0.3, 0, 1);
  double allowance = tunable("repair.dropouts.allowance", 0.3, 0, 1.5);
  /// The evidence within this many seconds is added up, and must exceed this.
  double reach = tunable("repair.dropouts.reach", 5.0, 1, 15);
  double least = tunable("repair.dropouts.least", 0.65, 0, 1.5);
  /// That of a pause.
  double pause = tunable("repair.dropouts.pause", -1.5, -4, -0.2);

  /// A rhythm is sought within this many seconds.
  double bar = tunable("repair.dropouts.bar", 1.5, 0.5, 3);
};
const DropoutTuning kDropouts;

bool is_short(const Flat& flat, int rate) {
  return flat.span.size() <= samples_in(kDropouts.packet, rate);
}

/// Whether `flats` are the rests of a sequencer or a beeper: a third of them, and at least two, end
/// a period that was seen before.
bool is_rhythm(std::span<const Flat> flats, int rate) {
  constexpr double kJitterSeconds = 0.00025;
  const Index jitter = std::max<Index>(samples_in(kJitterSeconds, rate), 1);
  std::vector<Index> periods;
  Index last_end = 0;
  Index beats = 0;
  for (const Flat& flat : flats) {
    const Index period = flat.span.end - std::exchange(last_end, flat.span.end);
    // Lost packets lie on a grid too, so a flat as short as they must repeat the last period.
    auto earlier = std::span(periods);
    if (is_short(flat, rate) && !earlier.empty()) earlier = earlier.last(1);
    const auto is_equal = [&](Index other) { return std::abs(period - other) <= jitter; };
    if (std::ranges::any_of(earlier, is_equal)) ++beats;
    periods.push_back(period);
  }
  return beats >= 2 && 3 * beats >= std::ssize(periods);
}

bool is_gated(std::span<const Flat> flats) {
  Quietness sum = Quietness::Zero();
  Index cuts = 0;
  for (const Flat& flat : flats) {
    if (!flat.is_cut) continue;
    sum += flat.quietness;
    ++cuts;
  }
  return gate_evidence(sum, cuts) > kDropouts.gate;
}

/// How many other cuts among `flats` are as long as `cut`, to the sample.
Index twins_of(const Flat& cut, std::span<const Flat> flats) {
  return std::ranges::count_if(flats, [&](const Flat& other) {
    return other.is_cut && &other != &cut && std::abs(other.span.size() - cut.span.size()) <= 1;
  });
}

/// There are dropouts only near a plain cut: gates and editors mute sound that went on too.
enum class Silence { kPause, kCut, kPlainCut };

/// What one of `flats` is.
Silence classify(const Flat& flat, std::span<const Flat> flats, int rate) {
  const auto within = [&](double seconds) {
    return flats_within(flats, flat.span.widened(samples_in(seconds, rate)));
  };
  if (!flat.is_cut || is_rhythm(within(kDropouts.bar), rate)) return Silence::kPause;
  const auto near = within(kDropouts.reach);
  const bool is_plain = flat.loudness >= kDropouts.loudness &&
                        (is_short(flat, rate) || twins_of(flat, near) >= kDropouts.twins);
  return is_plain && !is_gated(near) ? Silence::kPlainCut : Silence::kCut;
}

/// The cuts of one channel, each with the evidence that it has beyond what a dropout needs.
std::map<Interval, double> judge_cuts(const AudioSource& source, Index channel,
                                      std::span<const Flat> flats) {
  const AudioShape shape = source.shape();
  const auto number_of = [&](const Flat& flat) { return &flat - flats.data(); };
  const auto near = [&](const Flat& flat) {
    return flats_within(flats, flat.span.widened(samples_in(kDropouts.reach, shape.rate)));
  };
  std::vector<Silence> kinds;
  for (const Flat& flat : flats) kinds.push_back(classify(flat, flats, shape.rate));
  const auto is_plain = [&](const Flat& flat) {
    return kinds[number_of(flat)] == Silence::kPlainCut;
  };

  std::vector<double> evidence(flats.size(), kDropouts.pause);
  parallel_for(std::ssize(flats), [&](Index n) {
    if (kinds[n] == Silence::kPause || std::ranges::none_of(near(flats[n]), is_plain)) return;
    const Interval room{n > 0 ? flats[n - 1].span.end : 0,
                        n + 1 < std::ssize(flats) ? flats[n + 1].span.start : shape.length};
    const auto continuity = continuity_of(source, channel, flats[n].span, room);
    if (!continuity) {
      // Another silence is too close. Lost packets have one length, and a gate's chatter has many.
      if (2 * twins_of(flats[n], near(flats[n])) >= std::ssize(near(flats[n]))) evidence[n] = 0;
      return;
    }
    const auto [across, usual, change] = *continuity;
    const double share = is_short(flats[n], shape.rate) ? kDropouts.share : 0;
    const double needed = std::max(share * usual, usual - kDropouts.shortfall) +
                          kDropouts.change * std::max(change - kDropouts.allowance, 0.0);
    evidence[n] = std::max(across - needed, kDropouts.pause);
  });

  std::map<Interval, double> totals;
  for (const Flat& cut : flats) {
    if (!cut.is_cut) continue;
    double& total = totals[cut.span] = -kDropouts.least;
    if (evidence[number_of(cut)] == kDropouts.pause) continue;
    for (const Flat& flat : near(cut)) total += evidence[number_of(flat)];
  }
  return totals;
}

}  // namespace

// A stream loses all its channels at once, and an editor cuts them all, so the channels that
// share a cut are judged together. One that all share becomes a single fault.
Faults find_dropouts(const AudioSource& source, const std::vector<std::vector<Flat>>& flats) {
  const AudioShape shape = source.shape();
  std::vector<std::map<Interval, double>> cuts(shape.channels);
  parallel_for(shape.channels,
               [&](Index channel) { cuts[channel] = judge_cuts(source, channel, flats[channel]); });
  std::map<Interval, double> margins;
  for (const auto& own : cuts) {
    for (const auto& [span, margin] : own) margins[span] += margin;
  }

  Faults faults;
  for (const auto& [span, margin] : margins) {
    const Damage kind = margin > 0 ? Damage::kDropout : Damage::kPossibleDropout;
    Faults shared;
    for (Index channel = 0; channel < shape.channels; ++channel) {
      if (cuts[channel].contains(span)) shared.push_back({kind, span, channel});
    }
    if (std::ssize(shared) == shape.channels) shared = {{kind, span}};
    faults.insert(faults.end(), shared.begin(), shared.end());
  }
  return faults;
}

}  // namespace stemfill
