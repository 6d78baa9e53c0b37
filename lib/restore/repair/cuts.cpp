#include "restore/repair/cuts.h"

#include <limits>

#include "core/tunable.h"
#include "restore/repair/dropouts.h"
#include "restore/repair/flats.h"
#include "restore/repair/rails.h"

namespace stemfill {
namespace {

struct CutTuning {
  /// The surprisal from which a flat is a cut.
  double least_bits = tunable("repair.cuts.least_bits", 26.0, 14, 48);
  /// Flats below this are dismissed before their surroundings are measured.
  double candidate_bits = tunable("repair.cuts.candidate_bits", 12.0, 4, 24);
  /// A corner far sharper than any nearby adds the surprisal of this many samples.
  double corner_weight = tunable("repair.cuts.corner_weight", 4.0, 0, 10);
  /// The seconds that are measured on each side, and the share of them that a level needs.
  double side = tunable("repair.cuts.side", 0.02, 0.005, 0.05);
  double least_side = tunable("repair.cuts.least_side", 0.25, 0.1, 1);
  /// The samples at a flat's edge that show how abrupt it is.
  Index edge = tunable("repair.cuts.edge", Index{3}, 2, 6);

  // Quantisation.
  /// It is coarse where more than this share of the samples repeat the one before.
  double few_repeats = tunable("repair.cuts.few_repeats", 0.02, 0.005, 0.1);
  /// A fade makes repeats inexact, by up to this share of a step.
  double repeat_tolerance = tunable("repair.cuts.repeat_tolerance", 0.005, 0.001, 0.05);
  /// Between close flats it is coarse too if the RMS level is under this many steps.
  double coarse_steps = tunable("repair.cuts.coarse_steps", 8.0, 3, 24);
  /// Sound that is only this many steps loud falls silent by itself.
  double faint_steps = tunable("repair.cuts.faint_steps", 2.0, 1, 6);
  /// Dither moves a value by up to this many steps, and 1 part in so many of the waveform's range.
  double dither_steps = tunable("repair.cuts.dither_steps", 4.0, 1, 12);
  double dither_parts = tunable("repair.cuts.dither_parts", 100.0, 20, 500);
  /// A flat with others within this many samples on both sides is part of a staircase.
  Index staircase = tunable("repair.cuts.staircase", Index{5}, 2, 12);

  // Flats that belong to the waveform.
  /// Even deep bass stays clipped for no more seconds, so a longer flat on a rail is a held value.
  double longest_plateau = tunable("repair.cuts.longest_plateau", 0.04, 0.01, 0.1);
  /// That of the deepest tone, in seconds.
  double longest_period = tunable("repair.cuts.longest_period", 0.06, 0.02, 0.12);
  /// A pulse or stepped wave has up to this many levels on each side of a flat.
  double few_levels = tunable("repair.cuts.few_levels", 6.0, 2, 16);

  // Fades and onsets.
  /// A fade ends with a jump below this share of the RMS level, and steps below this share of the
  /// RMS step.
  double fade_jump = tunable("repair.cuts.fade_jump", 0.03, 0.005, 0.15);
  double fade_slope = tunable("repair.cuts.fade_slope", 0.6, 0.2, 1.2);
  /// One edge with an abruptness below this shows a fade; otherwise both must be below 1.
  double surely_faded = tunable("repair.cuts.surely_faded", 0.35, 0.1, 1);
  /// A flat of fewer seconds is not a pause between fades.
  double shortest_faded = tunable("repair.cuts.shortest_faded", 0.001, 0.0002, 0.005);
  /// A waveform is at rest where its steps are below this share of the RMS step.
  double resting_slope = tunable("repair.cuts.resting_slope", 0.02, 0.002, 0.1);
  /// An oscillator starts with a step below this many times its next, and this share of its level.
  double onset_slope = tunable("repair.cuts.onset_slope", 1.25, 1, 2);
  double onset_jump = tunable("repair.cuts.onset_jump", 0.5, 0.2, 1);
  /// Ratios of the level after a flat to that before it: from the first it may be an onset, and
  /// outside the other two it is no dropout.
  double onset_rise = tunable("repair.cuts.onset_rise", 2.0, 1.2, 5);
  double certain_rise = tunable("repair.cuts.certain_rise", 10.0, 4, 40);
  double certain_fall = tunable("repair.cuts.certain_fall", 1.0 / 30, 0.005, 0.2);
};
const CutTuning kCuts;

/// The sound on one side of a flat, up to the next. All but `span` are amplitudes.
struct Side {
  Interval span;
  double level = 0;      ///< RMS about the mean
  double step = 0;       ///< RMS first difference
  double curvature = 0;  ///< RMS second difference
  double edge_step = 0;  ///< from the flat to the first sample
  double next_step = 0;  ///< how much farther the second is
  double steepest = 0;   ///< the largest of the edge's steps

  /// Below 1 at the end of a fade. A cut at a zero crossing has no jump either, but keeps its
  /// slope.
  [[nodiscard]] double abruptness() const {
    return step > 0 ? std::max(edge_step / (kCuts.fade_jump * level),
                               steepest / (kCuts.fade_slope * step))
                    : 1;
  }
  /// The waveform is at rest where it meets the flat.
  [[nodiscard]] bool is_settled() const { return steepest < kCuts.resting_slope * step; }
  /// As an oscillator that is switched on does.
  [[nodiscard]] bool starts_at_zero() const {
    return edge_step <= kCuts.onset_slope * next_step && edge_step < kCuts.onset_jump * level;
  }
};

/// `span` is not empty, and leads away from a flat in `direction`.
Side measure_side(const WaveformView& samples, Interval span, Index direction) {
  const auto rms = [](const auto& values) {
    return values.size() > 0 ? std::sqrt(values.square().mean()) : 0.0;
  };
  const auto differences = [](const auto& values) -> Waveform {
    const Index count = std::max<Index>(values.size() - 1, 0);
    return values.tail(count) - values.head(count);
  };
  const auto values = span.of(samples);
  const Waveform steps = differences(values);
  Side side{span, rms(values - values.mean()), rms(steps), rms(differences(steps))};
  const Index first = direction > 0 ? span.start : span.end - 1;
  for (Index n = 0; n < std::min(kCuts.edge, span.size()); ++n) {
    const Index at = first + n * direction;
    const double step = std::abs(samples[at] - samples[at - direction]);
    if (n == 0) side.edge_step = step;
    if (n == 1)
      side.next_step = std::abs(samples[at] - samples[first - direction]) - side.edge_step;
    side.steepest = std::max(side.steepest, step);
  }
  return side;
}

class CutFinder {
 public:
  CutFinder(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
            double finest_step)
      : samples_(samples), rate_(rate), rails_(rails), finest_step_(finest_step) {}

  [[nodiscard]] std::vector<Cut> find() const {
    const Intervals flats = candidates();
    std::vector<Cut> cuts;
    for (std::size_t n = 0; n < flats.size(); ++n) {
      const Interval between{n > 0 ? flats[n - 1].end : 0,
                             n + 1 < flats.size() ? flats[n + 1].start : samples_.size()};
      if (is_part_of_waveform(flats[n], recurs(flats[n], flats))) continue;
      if (const auto cut = judge(flats[n], around(flats[n]).within(between))) cuts.push_back(*cut);
    }
    return cuts;
  }

 private:
  [[nodiscard]] Index lasting(double seconds) const { return samples_in(seconds, rate_); }

  [[nodiscard]] Interval around(Interval flat) const {
    return flat.widened(std::max(lasting(kCuts.side), kFlats.long_flat))
        .within({0, samples_.size()});
  }

  /// How many samples of `range` are within `tolerance` of the one before, other than on a rail.
  [[nodiscard]] Index repeats_in(Interval range, double tolerance = 0) const {
    range = range.within({1, samples_.size()});
    Index repeats = 0;
    for (Index n = range.start; n < range.end; ++n) {
      if (std::abs(samples_[n] - samples_[n - 1]) <= tolerance &&
          rail_at(rails_, samples_[n]) == nullptr)
        ++repeats;
    }
    return repeats;
  }

  /// The distance from the value of `flat` to the nearest other value around it.
  [[nodiscard]] double nearest_other(Interval flat) const {
    const auto distances = (around(flat).of(samples_) - samples_[flat.start]).abs();
    return (distances <= rounding_error(around(flat).of(samples_)))
        .select(std::numeric_limits<double>::max(), distances)
        .minCoeff();
  }

  /// How many of its two sides have another flat within a few samples, as a staircase has.
  [[nodiscard]] int stepped_sides(Interval flat) const {
    return (repeats_in({flat.start - kCuts.staircase, flat.start}) > 0 ? 1 : 0) +
           (repeats_in({flat.end, flat.end + kCuts.staircase}) > 0 ? 1 : 0);
  }

  /// The first sample of a flat counts only if it is zero, since any other value could start one.
  [[nodiscard]] double flat_bits(Interval flat, double quantum) const {
    const double value = samples_[flat.start];
    const double distance = std::max(farthest_from(value, samples_, flat.start - 1, -1, kCuts.edge),
                                     farthest_from(value, samples_, flat.end, 1, kCuts.edge));
    return static_cast<double>(flat.size() - (value == 0 ? 0 : 1)) *
           bits_per_sample(distance, quantum);
  }

  [[nodiscard]] Intervals candidates() const {
    Intervals flats;
    const Index length = samples_.size();
    for (Index end = 0; end < length;) {
      const Index from = end;
      const Index start = find_flat(samples_.data(), from, length);
      for (end = start; end < length && samples_[end] == samples_[start];) ++end;
      const Interval flat{start, end};
      if (flat.empty()) break;
      const bool is_clipped = flat.size() <= lasting(kCuts.longest_plateau) &&
                              rail_at(rails_, samples_[start]) != nullptr;
      if (!is_clipped && (flat.size() > lasting(kLongestDropout) || stepped_sides(flat) < 2) &&
          (flat.size() >= kFlats.long_flat ||
           flat_bits(flat, finest_step_) >= kCuts.candidate_bits)) {
        flats.push_back(flat);
      }
    }
    return flats;
  }

  /// Whether another of `flats` has the same value within a period of the deepest tone.
  [[nodiscard]] bool recurs(Interval flat, const Intervals& flats) const {
    return std::ranges::any_of(
        overlapping(flats, flat.widened(lasting(kCuts.longest_period))), [&](Interval other) {
          return other != flat && std::abs(samples_[other.start] - samples_[flat.start]) <=
                                      kCuts.dither_steps * finest_step_;
        });
  }

  /// Whether `flat` is the top or bottom of the waveform, as in clipping, pulses and rectified
  /// waves, or the middle of one that has only a few levels.
  [[nodiscard]] bool is_part_of_waveform(Interval flat, bool is_recurring) const {
    if (!is_recurring &&
        (flat.size() > lasting(kCuts.longest_plateau) || !could_be_crest(samples_, flat)))
      return false;
    const auto offsets = around(flat).of(samples_) - samples_[flat.start];
    const auto [lesser, greater] = std::minmax({offsets.maxCoeff(), -offsets.minCoeff()});
    const double dither = std::min(kCuts.dither_steps * finest_step_, greater / kCuts.dither_parts);
    return lesser <= dither || (is_recurring && greater / kCuts.few_levels < nearest_other(flat));
  }

  /// Whether quantisation cannot explain `flat`.
  [[nodiscard]] bool is_surprising(Interval flat, const Side& before, const Side& after) const {
    const double value = samples_[flat.start];
    const double corner = std::max(before.edge_step, after.edge_step);
    const double quieter = after.span.empty() ? before.level : std::min(before.level, after.level);
    const auto bits_at = [&](double quantum) {
      return flat_bits(flat, quantum) +
             kCuts.corner_weight *
                 bits_per_sample(corner, std::max({before.curvature, after.curvature, quantum}));
    };
    const bool is_long = flat.size() >= (value == 0 ? 1 : 2) * kFlats.long_flat &&
                         quieter > kCuts.faint_steps * finest_step_ && stepped_sides(flat) == 0;
    if (!is_long && bits_at(finest_step_) < kCuts.least_bits) return false;

    const double nearest = nearest_other(flat);
    const Interval window = around(flat);
    const Index repeats = repeats_in(before.span, kCuts.repeat_tolerance * nearest) +
                          repeats_in(after.span, kCuts.repeat_tolerance * nearest);
    const bool is_crowded =
        before.span.joined(after.span) != window && nearest > quieter / kCuts.coarse_steps;
    const bool is_coarse =
        is_crowded ||
        static_cast<double>(repeats) >=
            kCuts.few_repeats * static_cast<double>(before.span.size() + after.span.size());
    if (is_long && !is_coarse) return true;
    const double quantum =
        std::max(is_coarse ? nearest : quantum_near(window.of(samples_), value), finest_step_);
    if (is_coarse && quieter < kCuts.faint_steps * quantum) return false;
    return corner > kCuts.faint_steps * quantum && bits_at(quantum) >= kCuts.least_bits;
  }

  /// `sides` is the flat with the sound on either side of it.
  [[nodiscard]] std::optional<Cut> judge(Interval flat, Interval sides) const {
    if (sides.start == flat.start) return std::nullopt;
    const Side before = measure_side(samples_, {sides.start, flat.start}, -1);

    const bool is_zero = samples_[flat.start] == 0;
    const bool may_fade = flat.size() >= lasting(kCuts.shortest_faded);
    // A value is held without a jump, but not after the waveform has settled on it.
    if (is_zero ? may_fade && before.abruptness() < kCuts.surely_faded : before.is_settled()) {
      return std::nullopt;
    }

    const bool is_pause = sides.end == flat.end || flat.size() > lasting(kLongestDropout);
    const Side after =
        is_pause ? Side{{flat.end, flat.end}} : measure_side(samples_, {flat.end, sides.end}, 1);
    if (after.is_settled() || !is_surprising(flat, before, after)) return std::nullopt;
    if (is_pause) return Cut{.flat = flat, .level = before.level, .looks_played = true};

    // A level takes a few periods to measure.
    const bool has_levels = before.level > 0 && std::min(before.span.size(), after.span.size()) >=
                                                    lasting(kCuts.side * kCuts.least_side);
    const double rise = has_levels ? after.level / before.level : 1;
    const bool fades_out = is_zero && before.abruptness() < 1;
    const bool fades_in = after.abruptness() < 1;
    const bool is_faded =
        may_fade && ((fades_out && fades_in) || after.abruptness() < kCuts.surely_faded);
    return Cut{
        .flat = flat,
        .level = has_levels ? before.level : std::max(before.level, after.level),
        .rise = rise,
        .could_be_dropout = !is_faded && kCuts.certain_fall < rise && rise < kCuts.certain_rise,
        .looks_played =
            rise >= kCuts.onset_rise || fades_out || fades_in || after.starts_at_zero()};
  }

  const WaveformView& samples_;
  int rate_;
  const std::vector<Rail>& rails_;
  double finest_step_;
};

}  // namespace

std::vector<Cut> find_cuts(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
                           double finest_step) {
  return CutFinder(samples, rate, rails, finest_step).find();
}

}  // namespace stemfill
