#include "restore/repair/rails.h"

#include <map>

#include "core/tunable.h"
#include "restore/repair/flats.h"

namespace stemfill {
namespace {

struct RailTuning {
  /// The surprisal of plateaus from which their level is a rail.
  double least_bits = tunable("repair.rails.least_bits", 16.0, 8, 40);
  /// Each plateau's is reduced by this, for the many places where one could have been.
  double chance_bits = tunable("repair.rails.chance_bits", 5.0, 1, 12);
  /// Less than this is within the error of the quantisation step, however long the plateau.
  double least_bits_per_sample = tunable("repair.rails.least_bits_per_sample", 1.0, 0.25, 3);
  /// Blocks that share a peak pool their bits if they average this many. Long telephone recordings
  /// share their few loud values by chance.
  double pooled_bits = tunable("repair.rails.pooled_bits", 2.0, 0.5, 8);

  // Dither.
  /// It scatters a plateau over up to this many quantisation steps, and this share of the peak.
  double widest_scatter = tunable("repair.rails.widest_scatter", 32.0, 4, 128);
  double widest_share = tunable("repair.rails.widest_share", 1.0 / 32, 0.005, 0.1);
  /// Nearly equal samples are common at any smooth crest, so a dithered plateau needs this many.
  Index shortest_dithered = tunable("repair.rails.shortest_dithered", Index{4}, 3, 10);
  /// Good samples within the scatter would be changed, so a dithered rail needs this many times the
  /// bits of an exact one.
  double dither_advantage = tunable("repair.rails.dither_advantage", 2.0, 1, 5);
  /// The factor on its scatter, for the tails: a clipped sample taken for good would be a notch.
  double dither_tails = tunable("repair.rails.dither_tails", 2.0, 1, 4);

  // Square, trapezoid and smoothed waves.
  /// A jump from one flat to another takes fewer samples than this.
  Index longest_jump = tunable("repair.rails.longest_jump", Index{5}, 2, 12);
  /// Past a jump of this many steps, the other flat may be dithered even where this one is not.
  double steep_steps = tunable("repair.rails.steep_steps", 256.0, 32, 2048);
  /// A straight ramp's slope varies by less than this share.
  double ramp_tolerance = tunable("repair.rails.ramp_tolerance", 1.0 / 16, 0.01, 0.25);
  /// A smoothed step moves in its first two samples by less than this share of the next two.
  double shoulder = tunable("repair.rails.shoulder", 0.3, 0.1, 0.8);
};
const RailTuning kRails;

/// Calls `use` with each run in `range` of two or more samples that reach `threshold`.
template <class Use>
void for_each_crest(const WaveformView& block, Interval range, double sign, double threshold,
                    const Use& use) {
  for (Index end = range.start; end < range.end;) {
    const Index start = find_reaching(block.data(), end, range.end, sign, threshold);
    for (end = start; end < range.end && sign * block[end] >= threshold;) ++end;
    if (end - start >= 2) use(Interval{start, end});
  }
}

/// Whether the way from the plateau's sample `edge` to another flat is a jump or a straight ramp,
/// as in a synthesised square wave, or leaves the block.
bool steps_to_flat(const WaveformView& block, Index edge, Index direction, double scatter,
                   double quantum) {
  const Index room = direction > 0 ? block.size() - 1 - edge : edge;
  const auto slope = [&](Index n) {
    return block[edge + (n + 1) * direction] - block[edge + n * direction];
  };
  const bool is_steep =
      farthest_from(block[edge], block, edge, direction, 3) > kRails.steep_steps * quantum;
  const double flat_slope = std::max(scatter, is_steep ? 2 * quantum : 0);
  Index bend = 1;
  const auto is_straight = [&](Index n) {
    return std::abs(slope(n) - slope(1)) <=
           std::min(2 * (quantum + scatter), kRails.ramp_tolerance * std::abs(slope(1)));
  };
  while (bend + 1 < room && is_straight(bend + 1)) ++bend;
  for (Index n = 1; n < std::max(bend + 3, kRails.longest_jump); ++n) {
    if (n >= room || std::abs(slope(n)) <= flat_slope) return true;
  }
  return false;
}

/// Whether the waveform leaves the plateau's sample `edge` ever faster, as a smoothed step does.
/// From a clipped crest it leaves at nearly full speed.
bool is_shoulder(const WaveformView& block, Index edge, Index direction) {
  const double near = farthest_from(block[edge], block, edge + direction, direction, 2);
  const double far = farthest_from(block[edge], block, edge + direction, direction, 4);
  return near < kRails.shoulder * (far - near);
}

/// The evidence, in bits, for a rail within `scatter` of `peak`.
double plateau_bits(const WaveformView& block, const Intervals& crests, double peak, double scatter,
                    double quantum) {
  const double sign = peak > 0 ? 1 : -1;
  double bits = 0;
  Index overlong = 0;
  Intervals counted;
  const auto score = [&](Interval plateau) {
    // Under dither, few of a plateau's samples are at the very peak.
    if (scatter > 0 && (plateau.size() < kRails.shortest_dithered ||
                        2 * (plateau.of(block) == peak).count() > plateau.size()))
      return;
    const double corner = std::min(farthest_from(peak, block, plateau.start - 1, -1, 2),
                                   farthest_from(peak, block, plateau.end, 1, 2));

    const double each = bits_per_sample(corner, quantum + scatter);
    const double surprisal =
        each < kRails.least_bits_per_sample ? 0 : static_cast<double>(plateau.size() - 1) * each;
    const bool is_long = scatter == 0 && plateau.size() >= kFlats.long_flat;
    if (surprisal <= kRails.chance_bits && !is_long) return;
    for (const auto& [edge, direction] : {std::pair(plateau.start, -1), {plateau.end - 1, 1}}) {
      if (steps_to_flat(block, edge, direction, scatter, quantum) ||
          is_shoulder(block, edge, direction))
        return;
    }
    counted.push_back(plateau);
    bits += std::max(surprisal - kRails.chance_bits, 0.0);
    if (is_long) overlong += plateau.size() - kFlats.long_flat + 1;
  };
  for (const Interval& crest : crests) {
    for_each_crest(block, crest, sign, std::abs(peak) - scatter, score);
  }
  // Clipping that deep would have caught other crests as well, so this one is a held value.
  if (counted.size() == 1 && !could_be_crest(block, counted.front())) return 0;
  return static_cast<double>(overlong) >= kRails.least_bits ? bits + kRails.least_bits : bits;
}

}  // namespace

bool BlockPeak::is_rail() const { return bits >= kRails.least_bits; }

BlockPeak score_peak(const WaveformView& block, const Extremes& extremes, double sign) {
  const double peak = sign > 0 ? extremes.highest : extremes.lowest;
  if (sign * peak <= 0 || extremes.lowest == extremes.highest) return {peak};
  const double widest =
      std::min(kRails.widest_scatter * extremes.finest_step, kRails.widest_share * sign * peak);
  Intervals crests;
  for_each_crest(block, {0, block.size()}, sign, sign * peak - widest,
                 [&](Interval crest) { crests.push_back(crest); });

  std::optional<double> quantum;
  const auto bits_within = [&](double scatter) {
    // The finest step is known already and errs toward a rail, so it settles most blocks.
    if (plateau_bits(block, crests, peak, scatter, extremes.finest_step) == 0) return 0.0;
    if (!quantum) quantum = quantum_near(block, peak);
    return plateau_bits(block, crests, peak, scatter, *quantum);
  };
  BlockPeak best{peak, 0, static_cast<float>(bits_within(0))};
  double to_beat = std::max(kRails.dither_advantage * best.bits, kRails.least_bits);
  const double step = extremes.finest_step;
  for (int doublings = 1; std::ldexp(step, doublings) <= widest; ++doublings) {
    const double scatter = std::ldexp(step, doublings);
    const double bits = bits_within(scatter);
    if (bits <= to_beat) continue;
    to_beat = bits;
    best = {peak, static_cast<float>(kRails.dither_tails * scatter), static_cast<float>(bits)};
  }
  return best;
}

std::vector<Rail> confirm_rails(const std::vector<BlockPeak>& peaks) {
  struct Pool {
    double bits = 0;
    double blocks = 0;
  };
  std::vector<Rail> proven;
  std::map<double, Pool> pools;
  for (const BlockPeak& peak : peaks) {
    if (peak.is_rail()) {
      proven.push_back(peak.rail());
    } else if (peak.bits > 0) {
      pools[peak.level].bits += peak.bits;
    }
  }
  for (const BlockPeak& peak : peaks) {
    if (const auto pool = pools.find(peak.level); pool != pools.end()) ++pool->second.blocks;
  }
  for (const auto& [level, pool] : pools) {
    if (pool.bits >= std::max(kRails.least_bits, kRails.pooled_bits * pool.blocks)) {
      proven.push_back({level, level});
    }
  }

  std::ranges::sort(proven);
  std::vector<Rail> rails;
  for (const Rail& rail : proven) {
    if (rails.empty() || rail.low > rails.back().high) rails.push_back(rail);
    rails.back().high = std::max(rails.back().high, rail.high);
  }
  return rails;
}

const Rail* rail_at(const std::vector<Rail>& rails, double sample) {
  const auto rail = std::ranges::lower_bound(rails, sample, {}, &Rail::high);
  return rail != rails.end() && rail->holds(sample) ? &*rail : nullptr;
}

}  // namespace stemfill
