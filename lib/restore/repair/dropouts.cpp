#include "restore/repair/dropouts.h"

#include "core/tunable.h"
#include "restore/repair/cuts.h"

namespace stemfill {
namespace {

struct GateTuning {
  /// The lengths of a rest or of a closed gate, in seconds.
  double shortest_rest = tunable("repair.dropouts.shortest_rest", 0.004, 0.001, 0.02);
  double longest_rest = tunable("repair.dropouts.longest_rest", 0.5, 0.15, 1.5);
  /// A cut is compared with those within this many seconds.
  double reach = tunable("repair.dropouts.reach", 1.5, 0.5, 3);
  /// A level below this share of the excerpt's RMS may be a gate's threshold.
  double quiet_share = tunable("repair.dropouts.quiet_share", 0.3, 0.05, 0.8);
  /// Below this share lies the last of a fade, where no loss could be heard.
  double inaudible_share = tunable("repair.dropouts.inaudible_share", 1e-3, 1e-4, 0.03);
  /// This many cuts are a gate if this share of them is quiet, or they take this share of the time.
  double several = tunable("repair.dropouts.several", 4.0, 2, 8);
  double quiet_cuts = tunable("repair.dropouts.quiet_cuts", 0.9, 0.5, 1);
  double silent_time = tunable("repair.dropouts.silent_time", 0.35, 0.1, 0.7);
  /// So are this many that look played, if they are this share of all. One fewer is enough after a
  /// strong rise, a ratio of amplitudes.
  double fewest_played = tunable("repair.dropouts.fewest_played", 3.0, 2, 6);
  double played_cuts = tunable("repair.dropouts.played_cuts", 0.7, 0.4, 1);
  double strong_rise = tunable("repair.dropouts.strong_rise", 4.0, 2, 10);
};
const GateTuning kGates;

/// The cuts near one, of those that are long enough to be rests.
struct Rhythm {
  double cuts = 0;
  double played = 0;
  double quiet = 0;
  double silent_share = 0;  ///< of the time
};

Rhythm rhythm_in(Interval near, const std::vector<Cut>& cuts, double quiet_level, int rate) {
  Rhythm rhythm;
  const auto start_of = [](const Cut& cut) { return cut.flat.start; };
  const auto end = std::ranges::lower_bound(cuts, near.end, {}, start_of);
  for (auto cut = std::ranges::lower_bound(cuts, near.start, {}, start_of); cut != end; ++cut) {
    if (cut->flat.size() < samples_in(kGates.shortest_rest, rate)) continue;
    ++rhythm.cuts;
    if (cut->looks_played) ++rhythm.played;
    if (cut->level < quiet_level) ++rhythm.quiet;
    if (cut->flat.size() <= samples_in(kGates.longest_rest, rate)) {
      rhythm.silent_share +=
          static_cast<double>(cut->flat.size()) / static_cast<double>(near.size());
    }
  }
  return rhythm;
}

/// One closing of a gate cannot be told from a dropout that hides an onset, but several can: most
/// end in a new note, or all begin where the sound is quiet, or they take much of the time.
bool is_gated(const Cut& cut, const Rhythm& rhythm, double quiet_level, int rate) {
  if (cut.level < quiet_level &&
      rhythm.quiet >= std::max(kGates.several, kGates.quiet_cuts * rhythm.cuts)) {
    return true;
  }
  if (cut.flat.size() < samples_in(kGates.shortest_rest, rate)) return false;
  const double fewest_played = kGates.fewest_played - (cut.rise >= kGates.strong_rise ? 1 : 0);
  return rhythm.played >= std::max(fewest_played, kGates.played_cuts * rhythm.cuts) ||
         (rhythm.cuts >= kGates.several && rhythm.silent_share >= kGates.silent_time);
}

}  // namespace

Intervals find_dropouts(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
                        double finest_step) {
  const std::vector<Cut> cuts = find_cuts(samples, rate, rails, finest_step);
  if (std::ranges::none_of(cuts, &Cut::could_be_dropout)) return {};
  const double level = std::sqrt((samples - samples.mean()).square().mean());
  const double quiet_level = kGates.quiet_share * level;

  Intervals dropouts;
  for (const Cut& cut : cuts) {
    if (!cut.could_be_dropout || cut.level < kGates.inaudible_share * level) continue;
    const Interval near =
        cut.flat.widened(samples_in(kGates.reach, rate)).within({0, samples.size()});
    if (is_gated(cut, rhythm_in(near, cuts, quiet_level, rate), quiet_level, rate)) continue;
    // A held value's first sample is the last good one.
    dropouts.push_back({cut.flat.start + (samples[cut.flat.start] == 0 ? 0 : 1), cut.flat.end});
  }
  return dropouts;
}

}  // namespace stemfill
