#include "restore/repair/dropouts.h"

#include "restore/repair/cuts.h"

namespace stemfill {
namespace {

// In seconds. No rest or gate is as brief as a click.
constexpr double kShortestRest = 0.004;
constexpr double kLongestRest = 0.5;
constexpr double kRhythmReach = 1.5;
/// A level below this share of the excerpt's RMS may be a gate's threshold.
constexpr double kQuietShare = 0.3;
/// Below this share lies the last of a fade, where no loss could be heard.
constexpr double kInaudibleShare = 1e-3;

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
    if (cut->flat.size() < samples_in(kShortestRest, rate)) continue;
    ++rhythm.cuts;
    if (cut->looks_played) ++rhythm.played;
    if (cut->level < quiet_level) ++rhythm.quiet;
    if (cut->flat.size() <= samples_in(kLongestRest, rate)) {
      rhythm.silent_share +=
          static_cast<double>(cut->flat.size()) / static_cast<double>(near.size());
    }
  }
  return rhythm;
}

/// One closing of a gate cannot be told from a dropout that hides an onset, but several can: most
/// end in a new note, or all begin where the sound is quiet, or they take much of the time.
bool is_gated(const Cut& cut, const Rhythm& rhythm, double quiet_level, int rate) {
  constexpr double kStrongRise = 4;
  constexpr double kMost = 0.7;
  constexpr double kNearlyAll = 0.9;
  constexpr double kMuchOfTheTime = 0.35;
  constexpr double kSeveral = 4;
  if (cut.level < quiet_level && rhythm.quiet >= std::max(kSeveral, kNearlyAll * rhythm.cuts)) {
    return true;
  }
  if (cut.flat.size() < samples_in(kShortestRest, rate)) return false;
  const double fewest_played = cut.rise >= kStrongRise ? 2 : 3;
  return rhythm.played >= std::max(fewest_played, kMost * rhythm.cuts) ||
         (rhythm.cuts >= kSeveral && rhythm.silent_share >= kMuchOfTheTime);
}

}  // namespace

Intervals find_dropouts(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
                        double finest_step) {
  const std::vector<Cut> cuts = find_cuts(samples, rate, rails, finest_step);
  if (std::ranges::none_of(cuts, &Cut::could_be_dropout)) return {};
  const double level = std::sqrt((samples - samples.mean()).square().mean());
  const double quiet_level = kQuietShare * level;

  Intervals dropouts;
  for (const Cut& cut : cuts) {
    if (!cut.could_be_dropout || cut.level < kInaudibleShare * level) continue;
    const Interval near =
        cut.flat.widened(samples_in(kRhythmReach, rate)).within({0, samples.size()});
    if (is_gated(cut, rhythm_in(near, cuts, quiet_level, rate), quiet_level, rate)) continue;
    // A held value's first sample is the last good one.
    dropouts.push_back({cut.flat.start + (samples[cut.flat.start] == 0 ? 0 : 1), cut.flat.end});
  }
  return dropouts;
}

}  // namespace stemfill
