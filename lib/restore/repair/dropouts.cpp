#include "stemfill/restore/repair/dropouts.h"

#include "stemfill/restore/repair/flats.h"
#include "stemfill/restore/repair/rails.h"

namespace stemfill {
namespace {

constexpr double kDropoutBits = 26;
/// Flats below this are dismissed before their surroundings are measured.
constexpr double kCandidateBits = 12;
constexpr double kSideSeconds = 0.02;
/// The samples at a flat's edge that show how abrupt it is.
constexpr Index kEdge = 3;

/// One edge with an abruptness below this shows a fade; otherwise it takes both.
constexpr double kSurelyFaded = 0.35;
/// A waveform whose last steps are this share of its usual ones has come to rest.
constexpr double kSettled = 0.02;

// Ratios of the level after a flat to that before it.
constexpr double kOnsetRise = 2;
constexpr double kStrongRise = 4;
constexpr double kCertainRise = 10;
constexpr double kCertainFall = 1.0 / 30;

/// The sound on one side of a flat. All but `span` are amplitudes.
struct Side {
  Interval span;
  double level = 0;      ///< RMS about the mean
  double step = 0;       ///< RMS first difference
  double bend = 0;       ///< RMS second difference
  double edge_step = 0;  ///< from the flat to the first sample
  double next_step = 0;  ///< from there to the second
  double steepest = 0;   ///< the largest of the first kEdge steps

  /// Below 1 at the end of a fade. A cut at a zero crossing has no jump either, but keeps its
  /// slope.
  [[nodiscard]] double abruptness() const {
    constexpr double kFadeJump = 0.03;
    constexpr double kFadeSlope = 0.6;
    return step > 0 ? std::max(edge_step / (kFadeJump * level), steepest / (kFadeSlope * step)) : 1;
  }
  /// As an oscillator that is switched on does.
  [[nodiscard]] bool starts_at_zero() const {
    return edge_step <= 1.05 * next_step && edge_step < 0.25 * level;
  }
};

/// A flat that a sound runs into abruptly.
struct Cut {
  Interval flat;
  double rise = 1;
  bool could_be_dropout = false;
  /// A pause or a new note follows, as after a gate.
  bool looks_played = false;
};

class DropoutFinder {
 public:
  DropoutFinder(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
                double finest_step)
      : samples_(samples), rate_(rate), rails_(rails), finest_step_(finest_step) {}

  [[nodiscard]] Intervals find() const {
    const Intervals flats = candidates();
    const Index reach = std::max(samples_in(kSideSeconds, rate_), kLongFlat);
    std::vector<Cut> cuts;
    for (std::size_t n = 0; n < flats.size(); ++n) {
      const Interval between{n > 0 ? flats[n - 1].end : 0,
                             n + 1 < flats.size() ? flats[n + 1].start : samples_.size()};
      const Interval around = flats[n].widened(reach).within(between);
      if (const auto cut = judge(flats[n], around)) cuts.push_back(*cut);
    }

    Intervals dropouts;
    for (const Cut& cut : cuts) {
      if (!cut.could_be_dropout || is_gated(cut, cuts)) continue;
      // A held value's first sample is the last good one.
      dropouts.push_back({cut.flat.start + (samples_[cut.flat.start] == 0 ? 0 : 1), cut.flat.end});
    }
    return dropouts;
  }

 private:
  /// How many samples of `range` repeat the one before, other than on a rail.
  [[nodiscard]] Index repeats_in(Interval range) const {
    range = range.within({1, samples_.size()});
    Index repeats = 0;
    for (Index n = range.start; n < range.end; ++n) {
      if (samples_[n] == samples_[n - 1] && rail_at(rails_, samples_[n]) == nullptr) ++repeats;
    }
    return repeats;
  }

  /// How many of its two sides have another flat within a few samples.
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
      const Index start = find_flat(samples_.data(), end, length);
      for (end = start; end < length && samples_[end] == samples_[start];) ++end;
      const Interval flat{start, end};
      if (flat.empty() || (rail_at(rails_, samples_[start]) != nullptr &&
                           flat.size() <= samples_in(kLongestPlateau, rate_))) {
        continue;
      }
      if ((flat.size() >= kLongFlat || flat_bits(flat, finest_step_) >= kCandidateBits) &&
          (stepped_sides(flat) < 2 || flat.size() > samples_in(kLongestDropout, rate_))) {
        flats.push_back(flat);
      }
    }
    return flats;
  }

  /// `span` is not empty, and leads away from the flat in `direction`.
  [[nodiscard]] Side measure(Interval span, Index direction) const {
    const auto rms = [](const auto& values) {
      return values.size() > 0 ? std::sqrt(values.square().mean()) : 0.0;
    };
    const auto differences = [](const auto& values) -> Waveform {
      const Index count = std::max<Index>(values.size() - 1, 0);
      return values.tail(count) - values.head(count);
    };
    const auto values = span.of(samples_);
    const Waveform steps = differences(values);
    Side side{span, rms(values - values.mean()), rms(steps), rms(differences(steps))};
    const Index first = direction > 0 ? span.start : span.end - 1;
    for (Index n = 0; n < std::min(kEdge, span.size()); ++n) {
      const Index at = first + n * direction;
      const double step = std::abs(samples_[at] - samples_[at - direction]);
      if (n == 0) side.edge_step = step;
      if (n == 1) side.next_step = step;
      side.steepest = std::max(side.steepest, step);
    }
    return side;
  }

  /// Whether quantisation cannot explain `flat`.
  [[nodiscard]] bool is_surprising(Interval flat, const Side& before, const Side& after) const {
    // A corner far sharper than any nearby betrays even a flat of a few samples.
    const double corner = std::max(before.edge_step, after.edge_step);
    const double usual = std::max({before.bend, after.bend, finest_step_});
    const double corner_bits = 4 * bits_per_sample(corner, usual);
    // Sound that is only a few steps loud falls silent by itself.
    constexpr double kFaintSteps = 2;
    const double quieter = after.span.empty() ? before.level : std::min(before.level, after.level);
    const bool is_long = quieter > kFaintSteps * finest_step_ && flat.size() >= kLongFlat &&
                         stepped_sides(flat) == 0;
    if (!is_long && flat_bits(flat, finest_step_) + corner_bits < kDropoutBits) return false;

    const double repeats = static_cast<double>(repeats_in(before.span) + repeats_in(after.span)) /
                           static_cast<double>(before.span.size() + after.span.size());
    constexpr double kFewRepeats = 0.02;
    if (is_long && repeats < kFewRepeats) return true;
    const auto around = before.span.joined(after.span).of(samples_);
    const double value = samples_[flat.start];
    // Where samples repeat, the nearest value is one step away. That still holds after a fade,
    // which
    // blurs the steps between all the others.
    const double nearest = (around == value).select(corner, (around - value).abs()).minCoeff();
    const double quantum =
        std::max(repeats < kFewRepeats ? quantum_near(around, value) : nearest, finest_step_);

    const bool is_faint = quieter < kFaintSteps * quantum && repeats >= kFewRepeats;
    return !is_faint && corner > kFaintSteps * quantum &&
           flat_bits(flat, quantum) + std::min(corner_bits, 4 * bits_per_sample(corner, quantum)) >=
               kDropoutBits;
  }

  /// Whether `flat` is brief and nothing around it lies beyond it, as with clipping.
  [[nodiscard]] bool is_crest(Interval flat, Interval around) const {
    const double value = samples_[flat.start];
    if (value == 0 || flat.size() > samples_in(kLongestPlateau, rate_)) return false;
    return value == (value > 0 ? around.of(samples_).maxCoeff() : around.of(samples_).minCoeff());
  }

  [[nodiscard]] std::optional<Cut> judge(Interval flat, Interval around) const {
    if (around.start == flat.start || is_crest(flat, around)) return std::nullopt;
    const Side before = measure({around.start, flat.start}, -1);
    // A value is held without a jump, but not after the waveform has settled on it.
    const bool is_zero = samples_[flat.start] == 0;
    if (is_zero ? before.abruptness() < kSurelyFaded : before.steepest < kSettled * before.step) {
      return std::nullopt;
    }

    const bool is_pause =
        around.end == flat.end || flat.size() > samples_in(kLongestDropout, rate_);
    const Side after = is_pause ? Side{{flat.end, flat.end}} : measure({flat.end, around.end}, 1);
    if (!is_surprising(flat, before, after)) return std::nullopt;
    if (is_pause) return Cut{.flat = flat, .looks_played = true};

    // A level needs a few periods to measure, and no gate or rest is as brief as a click.
    const bool has_levels =
        std::min(before.span.size(), after.span.size()) >= samples_in(kSideSeconds / 4, rate_) &&
        before.level > 0;
    const double rise = has_levels ? after.level / before.level : 1;
    const bool fades_out = is_zero && before.abruptness() < 1;
    const bool fades_in = after.abruptness() < 1;
    const bool is_faded = (fades_out && fades_in) || after.abruptness() < kSurelyFaded;
    return Cut{flat, rise, !is_faded && kCertainFall < rise && rise < kCertainRise,
               rise >= kOnsetRise || fades_out || fades_in || after.starts_at_zero()};
  }

  /// Whether the cuts near `cut` form a rhythm: most end in a new note, or they take much of the
  /// time. One of them alone cannot be told from a dropout that hides an onset.
  [[nodiscard]] bool is_gated(const Cut& cut, const std::vector<Cut>& cuts) const {
    const Index shortest_rest = samples_in(0.004, rate_);
    const Index longest_rest = samples_in(0.5, rate_);
    if (cut.flat.size() < shortest_rest) return false;
    const Interval near = cut.flat.widened(samples_in(1.5, rate_)).within({0, samples_.size()});
    Index count = 0;
    Index played = 0;
    Index silent = 0;
    auto other = std::ranges::lower_bound(cuts, near.start, {},
                                          [](const Cut& each) { return each.flat.start; });
    for (; other != cuts.end() && other->flat.start < near.end; ++other) {
      if (other->flat.size() < shortest_rest) continue;
      ++count;
      if (other->looks_played) ++played;
      if (other->flat.size() <= longest_rest) silent += other->flat.size();
    }
    const auto share = [](Index part, Index whole) {
      return static_cast<double>(part) / static_cast<double>(whole);
    };
    return (played >= (cut.rise >= kStrongRise ? 2 : 3) && share(played, count) >= 0.7) ||
           (count >= 4 && share(silent, near.size()) >= 0.35);
  }

  const WaveformView& samples_;
  int rate_;
  const std::vector<Rail>& rails_;
  double finest_step_;
};

}  // namespace

Intervals find_dropouts(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
                        double finest_step) {
  return DropoutFinder(samples, rate, rails, finest_step).find();
}

}  // namespace stemfill
