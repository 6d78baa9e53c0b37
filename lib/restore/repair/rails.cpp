#include "restore/repair/rails.h"

#include <map>
#include <utility>

#include "core/tunable.h"
#include "restore/repair/measures.h"

namespace stemfill {
namespace {

struct RailTuning {
  /// The surprisal of plateaus from which their level is a rail.
  double least_bits = tunable("repair.rails.least_bits", 16.0, 8, 40);
  /// A quantised crest falls by up to this many steps within two samples of its flat top.
  double natural_steps = tunable("repair.rails.natural_steps", 8.0, 2, 16);
  /// A limiter holds a crest for fewer samples than this.
  Index shortest = tunable("repair.rails.shortest", Index{3}, 2, 5);
  /// Quantisation never makes a plateau of this many samples without shorter ones beside it. That
  /// matters for test tones, which repeat exactly and so seem to have only a few coarse steps.
  Index long_plateau = tunable("repair.rails.long_plateau", Index{12}, 6, 32);
};
const RailTuning kRails;

/// How far the `reach` samples beyond the plateau's sample `edge`, in `direction`, get from it.
double fall_from(const WaveformView& block, Index edge, Index direction, Index reach) {
  const Interval side{direction > 0 ? edge : edge - reach,
                      direction > 0 ? edge + reach + 1 : edge + 1};
  return (side.within({0, block.size()}).of(block) - block[edge]).abs().maxCoeff();
}

/// Whether the way from the plateau's sample `edge` to another flat is a jump or a straight ramp,
/// as in a synthesised square wave, or leaves the block.
bool steps_to_flat(const WaveformView& block, Index edge, Index direction, double quantum,
                   double dither) {
  const Index room = direction > 0 ? block.size() - 1 - edge : edge;
  const auto slope = [&](Index n) {
    return block[edge + (n + 1) * direction] - block[edge + n * direction];
  };
  const double tolerance = 2 * std::max(quantum, rounding_error(block.segment(edge, 1)));
  Index bend = 1;
  while (bend + 1 < room &&
         std::abs(slope(bend + 1) - slope(1)) <= std::min(tolerance, std::abs(slope(1)) / 16)) {
    ++bend;
  }
  for (Index n = 1; n < bend + 3; ++n) {
    if (n >= room || std::abs(slope(n)) <= dither) return true;
  }
  return false;
}

/// The lesser of the falls on the two sides of `plateau`.
double corner_of(const WaveformView& block, Interval plateau) {
  return std::min(fall_from(block, plateau.start, -1, 2), fall_from(block, plateau.end - 1, 1, 2));
}

/// The evidence, in bits, that `plateaus` lie on a rail that is `dither` wide.
double plateau_bits(const WaveformView& block, const Intervals& plateaus, double step,
                    double dither) {
  const double quantum = step + dither;
  double bits = 0;
  for (const Interval& plateau : plateaus) {
    const Index last = plateau.end - 1;
    const double corner = corner_of(block, plateau);
    const auto length = static_cast<double>(plateau.size());
    const double each = std::log2(corner / (kRails.natural_steps * quantum));
    const double surprisal =
        (length - 1) * (plateau.size() >= kRails.long_plateau ? std::max(each, 1.0) : each);
    if (surprisal > 0 && !steps_to_flat(block, plateau.start, -1, quantum, dither) &&
        !steps_to_flat(block, last, 1, quantum, dither))
      bits += surprisal;
  }
  return bits;
}

/// Adds the runs in `range` that stay within `depth` of `peak`, which is an extreme of `block`.
void add_plateaus(const WaveformView& block, Interval range, double peak, double depth,
                  Intervals& plateaus) {
  const double sign = std::copysign(1.0, peak);
  const double least = sign * peak - depth;
  for (Interval run{range.start, range.start}; run.end < range.end;) {
    run.start = run.end = find_reaching(block.data(), run.end, range.end, sign, least);
    while (run.end < range.end && sign * block[run.end] >= least) ++run.end;
    if (run.size() >= kRails.shortest) plateaus.push_back(run);
  }
}

/// How far the inner samples of `plateaus` stray from `peak`; 0 if too few do for dither, which
/// moves an eighth of them or more.
double dither_of(const WaveformView& block, const Intervals& plateaus, double peak) {
  double dither = 0;
  Index strays = 0;
  Index count = 0;
  for (const Interval& plateau : plateaus) {
    const auto inner = block.segment(plateau.start + 1, plateau.size() - 2);
    if (inner.size() > 0) dither = std::max(dither, (inner - peak).abs().maxCoeff());
    strays += (inner != peak).count();
    count += inner.size();
  }
  return strays > 1 + count / 16 ? dither : 0;
}

/// No plateau this short is remarkable.
Index common_length(int rate) {
  constexpr double kSeconds = 0.0025;
  return std::max<Index>(samples_in(kSeconds, rate), 1);
}

}  // namespace

BlockPeak score_peak(const WaveformView& block, const Extremes& extremes, double sign) {
  const double peak = sign > 0 ? extremes.highest : extremes.lowest;
  if (sign * peak <= 0 || extremes.lowest == extremes.highest) return {peak};
  const double step = extremes.finest_step;
  // Two steps either way, unless steps are so coarse that this would take in the waveform.
  const double widest = std::min(4.5 * step, sign * peak / 100);
  Intervals rough;
  add_plateaus(block, {0, block.size()}, peak, widest, rough);
  Intervals exact;
  for (const Interval& run : rough) add_plateaus(block, run, peak, 0, exact);
  std::erase_if(
      rough, [&](Interval run) { return corner_of(block, run) <= kRails.natural_steps * widest; });
  const double dither = dither_of(block, rough, peak);
  return {peak, plateau_bits(block, dither > 0 ? rough : exact, step, dither), dither};
}

std::vector<Rail> confirm_rails(const std::vector<BlockPeak>& peaks) {
  std::map<Rail, double> bits_by_rail;
  for (const auto& [level, bits, dither] : peaks) {
    if (bits > 0)
      bits_by_rail[level > 0 ? Rail{level - dither, level} : Rail{level, level + dither}] += bits;
  }
  std::vector<Rail> rails;
  for (auto next = bits_by_rail.begin(); next != bits_by_rail.end();) {
    Rail rail = next->first;
    double bits = 0;
    for (; next != bits_by_rail.end() && next->first.low <= rail.high; ++next) {
      rail.high = std::max(rail.high, next->first.high);
      bits += next->second;
    }
    if (bits >= kRails.least_bits) rails.push_back(rail);
  }
  return rails;
}

const Rail* rail_at(const std::vector<Rail>& rails, double sample) {
  const auto rail = std::ranges::lower_bound(rails, sample, {}, &Rail::high);
  return rail != rails.end() && rail->holds(sample) ? &*rail : nullptr;
}

bool ends_in_jump(const WaveformView& samples, Interval plateau, int rate, double factor) {
  const Interval near = plateau.widened(common_length(rate)).within({0, samples.size()});
  if (plateau.size() <= common_length(rate) || plateau.end == near.end) return false;
  Waveform steps = steps_of(near.of(samples)).abs();
  const double last = std::exchange(steps[plateau.end - 1 - near.start], 0);
  return last > factor * steps.maxCoeff();
}

Intervals held_values(const WaveformView& samples, Intervals plateaus, int rate) {
  constexpr Index kFar = 4;
  if (plateaus.empty()) return {};
  std::ranges::sort(plateaus, {}, &Interval::size);
  Index longest = std::max(common_length(rate), plateaus[(plateaus.size() - 1) / 2].size());
  Intervals held;
  for (const Interval& plateau : plateaus) {
    if (plateau.size() > kFar * longest || ends_in_jump(samples, plateau, rate, kFar)) {
      held.push_back(plateau);
    } else {
      longest = std::max(longest, plateau.size());
    }
  }
  return held;
}

}  // namespace stemfill
