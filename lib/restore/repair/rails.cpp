#include "restore/repair/rails.h"

#include <map>

#include "restore/repair/flats.h"

namespace stemfill {
namespace {

constexpr double kRailBits = 16;
/// Blocks that share a peak pool their bits if they average this many. Long telephone recordings
/// share their few loud values by chance.
constexpr double kPooledBitsPerBlock = 2;
/// What a plateau's surprise is reduced by, for the many places where one could have been.
constexpr double kChanceBits = 5;
/// Noise-shaped dither scatters a plateau over up to this many quantisation steps.
constexpr double kWidestScatter = 32;
/// Nearly equal samples are common at any smooth crest, so a dithered plateau must be longer.
constexpr Index kShortestDithered = 4;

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
  constexpr Index kLongestJump = 5;
  const Index room = direction > 0 ? block.size() - 1 - edge : edge;
  const auto slope = [&](Index n) {
    return block[edge + (n + 1) * direction] - block[edge + n * direction];
  };
  // The other flat may be dithered even where this one happens not to be.
  constexpr double kSteep = 256;
  const bool is_steep = farthest_from(block[edge], block, edge, direction, 3) > kSteep * quantum;
  const double flat_slope = std::max(scatter, is_steep ? 2 * quantum : 0);
  Index bend = 1;
  const auto is_straight = [&](Index n) {
    constexpr double kMostBend = 1.0 / 16;
    return std::abs(slope(n) - slope(1)) <=
           std::min(2 * (quantum + scatter), kMostBend * std::abs(slope(1)));
  };
  while (bend + 1 < room && is_straight(bend + 1)) ++bend;
  for (Index n = 1; n < std::max(bend + 3, kLongestJump); ++n) {
    if (n >= room || std::abs(slope(n)) <= flat_slope) return true;
  }
  return false;
}

/// Whether the waveform leaves the plateau's sample `edge` ever faster, as a smoothed step does.
/// From a clipped crest it leaves at nearly full speed.
bool is_shoulder(const WaveformView& block, Index edge, Index direction) {
  constexpr double kGentle = 0.3;
  const double near = farthest_from(block[edge], block, edge + direction, direction, 2);
  const double far = farthest_from(block[edge], block, edge + direction, direction, 4);
  return near < kGentle * (far - near);
}

/// The case for a rail within `scatter` of `peak`.
double plateau_bits(const WaveformView& block, const Intervals& crests, double peak, double scatter,
                    double quantum) {
  const double sign = peak > 0 ? 1 : -1;
  double bits = 0;
  Index overlong = 0;
  Intervals counted;
  const auto weigh = [&](Interval plateau) {
    // Dither seldom reaches its own highest value.
    if (scatter > 0 && (plateau.size() < kShortestDithered ||
                        2 * (plateau.of(block) == peak).count() > plateau.size()))
      return;
    const double corner = std::min(farthest_from(peak, block, plateau.start - 1, -1, 2),
                                   farthest_from(peak, block, plateau.end, 1, 2));
    // A fraction of a bit is within the error of the quantum, however long the plateau.
    const double each = bits_per_sample(corner, quantum + scatter);
    const double surprise = each < 1 ? 0 : static_cast<double>(plateau.size() - 1) * each;
    const bool is_long = scatter == 0 && plateau.size() >= kLongFlat;
    if (surprise <= kChanceBits && !is_long) return;
    for (const auto& [edge, direction] : {std::pair(plateau.start, -1), {plateau.end - 1, 1}}) {
      if (steps_to_flat(block, edge, direction, scatter, quantum) ||
          is_shoulder(block, edge, direction))
        return;
    }
    counted.push_back(plateau);
    bits += std::max(surprise - kChanceBits, 0.0);
    if (is_long) overlong += plateau.size() - kLongFlat + 1;
  };
  for (const Interval& crest : crests) {
    for_each_crest(block, crest, sign, std::abs(peak) - scatter, weigh);
  }
  // Clipping that deep would have caught other crests as well, so this one is a held value.
  if (counted.size() == 1 && !could_be_crest(block, counted.front())) return 0;
  return static_cast<double>(overlong) >= kRailBits ? bits + kRailBits : bits;
}

}  // namespace

bool BlockPeak::is_rail() const { return bits >= kRailBits; }

BlockPeak weigh_peak(const WaveformView& block, const Extremes& extremes, double sign) {
  const double peak = sign > 0 ? extremes.highest : extremes.lowest;
  if (sign * peak <= 0 || extremes.lowest == extremes.highest) return {peak};
  const double widest = std::min(kWidestScatter * extremes.finest_step, sign * peak / 32);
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
  // Good samples within the scatter would be changed, so a dithered rail must win clearly.
  double to_beat = std::max(2.0 * best.bits, kRailBits);
  const double step = extremes.finest_step;
  for (int doublings = 1; std::ldexp(step, doublings) <= widest; ++doublings) {
    const double scatter = std::ldexp(step, doublings);
    const double bits = bits_within(scatter);
    if (bits <= to_beat) continue;
    to_beat = bits;
    // Doubled for the tails of the dither: a clipped sample that passed for good would be a notch.
    best = {peak, static_cast<float>(2 * scatter), static_cast<float>(bits)};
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
    if (pool.bits >= std::max(kRailBits, kPooledBitsPerBlock * pool.blocks)) {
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
