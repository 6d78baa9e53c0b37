#include "restore/repair/cuts.h"

#include <limits>

#include "restore/repair/dropouts.h"
#include "restore/repair/flats.h"
#include "restore/repair/rails.h"

namespace stemfill {
namespace {

constexpr double kCutBits = 26;
/// Flats below this are dismissed before their surroundings are measured.
constexpr double kCandidateBits = 12;
constexpr double kSideSeconds = 0.02;
/// The samples at a flat's edge that show how abrupt it is.
constexpr Index kEdge = 3;
/// Where more samples than this share repeat the one before, quantisation is coarse.
constexpr double kFewRepeats = 0.02;
/// Sound that is only this many steps loud falls silent by itself.
constexpr double kFaintSteps = 2;
constexpr double kDitherSteps = 4;

/// One edge with an abruptness below this shows a fade; otherwise it takes both.
constexpr double kSurelyFaded = 0.35;
constexpr double kShortestFadedPause = 0.001;  // seconds

// Ratios of the level after a flat to that before it.
constexpr double kOnsetRise = 2;
constexpr double kCertainRise = 10;
constexpr double kCertainFall = 1.0 / 30;

/// The sound on one side of a flat, up to the next. All but `span` are amplitudes.
struct Side {
  Interval span;
  double level = 0;      ///< RMS about the mean
  double step = 0;       ///< RMS first difference
  double bend = 0;       ///< RMS second difference
  double edge_step = 0;  ///< from the flat to the first sample
  double next_step = 0;  ///< how much farther the second is
  double steepest = 0;   ///< the largest of the first kEdge steps

  /// Below 1 at the end of a fade. A cut at a zero crossing has no jump either, but keeps its
  /// slope.
  [[nodiscard]] double abruptness() const {
    constexpr double kFadeJump = 0.03;
    constexpr double kFadeSlope = 0.6;
    return step > 0 ? std::max(edge_step / (kFadeJump * level), steepest / (kFadeSlope * step)) : 1;
  }
  /// The waveform is at rest where it meets the flat.
  [[nodiscard]] bool is_settled() const {
    constexpr double kRestingSlope = 0.02;
    return steepest < kRestingSlope * step;
  }
  /// As an oscillator that is switched on does.
  [[nodiscard]] bool starts_at_zero() const {
    return edge_step <= 1.25 * next_step && edge_step < level / 2;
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
  for (Index n = 0; n < std::min(kEdge, span.size()); ++n) {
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
    return flat.widened(std::max(lasting(kSideSeconds), kLongFlat)).within({0, samples_.size()});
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
    constexpr Index kNear = 5;
    return (repeats_in({flat.start - kNear, flat.start}) > 0 ? 1 : 0) +
           (repeats_in({flat.end, flat.end + kNear}) > 0 ? 1 : 0);
  }

  /// A zero is one more coincidence than a value that is merely repeated.
  [[nodiscard]] double flat_bits(Interval flat, double quantum) const {
    const double value = samples_[flat.start];
    const double distance = std::max(farthest_from(value, samples_, flat.start - 1, -1, kEdge),
                                     farthest_from(value, samples_, flat.end, 1, kEdge));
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
      const bool is_clipped =
          flat.size() <= lasting(kLongestPlateau) && rail_at(rails_, samples_[start]) != nullptr;
      if (!is_clipped && (flat.size() > lasting(kLongestDropout) || stepped_sides(flat) < 2) &&
          (flat.size() >= kLongFlat || flat_bits(flat, finest_step_) >= kCandidateBits)) {
        flats.push_back(flat);
      }
    }
    return flats;
  }

  /// Whether another of `flats` has the same value within a period of the deepest tone.
  [[nodiscard]] bool recurs(Interval flat, const Intervals& flats) const {
    constexpr double kLongestPeriod = 0.06;
    return std::ranges::any_of(
        overlapping(flats, flat.widened(lasting(kLongestPeriod))), [&](Interval other) {
          return other != flat && std::abs(samples_[other.start] - samples_[flat.start]) <=
                                      kDitherSteps * finest_step_;
        });
  }

  /// Whether `flat` is the top or bottom of the waveform, as in clipping, pulses and rectified
  /// waves, or the middle of one that has only a few levels.
  [[nodiscard]] bool is_part_of_waveform(Interval flat, bool is_recurring) const {
    constexpr double kFewLevels = 6;
    if (!is_recurring &&
        (flat.size() > lasting(kLongestPlateau) || !could_be_crest(samples_, flat)))
      return false;
    const auto offsets = around(flat).of(samples_) - samples_[flat.start];
    const auto [lesser, greater] = std::minmax({offsets.maxCoeff(), -offsets.minCoeff()});
    const double dither = std::min(kDitherSteps * finest_step_, greater / 100);
    return lesser <= dither || (is_recurring && greater / kFewLevels < nearest_other(flat));
  }

  /// Whether quantisation cannot explain `flat`.
  [[nodiscard]] bool is_surprising(Interval flat, const Side& before, const Side& after) const {
    const double value = samples_[flat.start];
    const double corner = std::max(before.edge_step, after.edge_step);
    const double quieter = after.span.empty() ? before.level : std::min(before.level, after.level);
    const auto bits_at = [&](double quantum) {
      // A corner far sharper than any nearby betrays even a flat of a few samples.
      constexpr double kCornerWeight = 4;
      return flat_bits(flat, quantum) +
             kCornerWeight * bits_per_sample(corner, std::max({before.bend, after.bend, quantum}));
    };
    const bool is_long = flat.size() >= (value == 0 ? 1 : 2) * kLongFlat &&
                         quieter > kFaintSteps * finest_step_ && stepped_sides(flat) == 0;
    if (!is_long && bits_at(finest_step_) < kCutBits) return false;

    // A fade makes repeats inexact and blurs every step but the one from zero to the first value.
    constexpr double kBlur = 0.005;
    const double nearest = nearest_other(flat);
    const Interval window = around(flat);
    const Index repeats =
        repeats_in(before.span, kBlur * nearest) + repeats_in(after.span, kBlur * nearest);
    const bool is_crowded = before.span.joined(after.span) != window && nearest > quieter / 8;
    const bool is_coarse =
        is_crowded || static_cast<double>(repeats) >=
                          kFewRepeats * static_cast<double>(before.span.size() + after.span.size());
    if (is_long && !is_coarse) return true;
    const double quantum =
        std::max(is_coarse ? nearest : quantum_near(window.of(samples_), value), finest_step_);
    if (is_coarse && quieter < kFaintSteps * quantum) return false;
    return corner > kFaintSteps * quantum && bits_at(quantum) >= kCutBits;
  }

  /// `sides` is the flat with the sound on either side of it.
  [[nodiscard]] std::optional<Cut> judge(Interval flat, Interval sides) const {
    if (sides.start == flat.start) return std::nullopt;
    const Side before = measure_side(samples_, {sides.start, flat.start}, -1);

    const bool is_zero = samples_[flat.start] == 0;
    const bool may_fade = flat.size() >= lasting(kShortestFadedPause);
    // A value is held without a jump, but not after the waveform has settled on it.
    if (is_zero ? may_fade && before.abruptness() < kSurelyFaded : before.is_settled()) {
      return std::nullopt;
    }

    const bool is_pause = sides.end == flat.end || flat.size() > lasting(kLongestDropout);
    const Side after =
        is_pause ? Side{{flat.end, flat.end}} : measure_side(samples_, {flat.end, sides.end}, 1);
    if (after.is_settled() || !is_surprising(flat, before, after)) return std::nullopt;
    if (is_pause) return Cut{.flat = flat, .level = before.level, .looks_played = true};

    // A level takes a few periods to measure.
    const bool has_levels = before.level > 0 && std::min(before.span.size(), after.span.size()) >=
                                                    lasting(kSideSeconds / 4);
    const double rise = has_levels ? after.level / before.level : 1;
    const bool fades_out = is_zero && before.abruptness() < 1;
    const bool fades_in = after.abruptness() < 1;
    const bool is_faded =
        may_fade && ((fades_out && fades_in) || after.abruptness() < kSurelyFaded);
    return Cut{
        .flat = flat,
        .level = has_levels ? before.level : std::max(before.level, after.level),
        .rise = rise,
        .could_be_dropout = !is_faded && kCertainFall < rise && rise < kCertainRise,
        .looks_played = rise >= kOnsetRise || fades_out || fades_in || after.starts_at_zero()};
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
