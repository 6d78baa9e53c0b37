#include "restore/repair/dropouts.h"

#include <limits>
#include <numbers>
#include <utility>

#include "core/tunable.h"
#include "restore/repair/likelihood.h"
#include "restore/repair/rails.h"

namespace stemfill {
namespace {

struct DropoutTuning {
  /// The seconds of sound that are modelled on each side of a flat, and the model's order.
  double side = tunable("repair.dropouts.side", 0.02, 0.005, 0.05);
  Index order = tunable("repair.dropouts.order", Index{16}, 4, 48);
  /// The surprisal, -log2 of its probability, from which a flat is a cut.
  double least_bits = tunable("repair.dropouts.least_bits", 30.0, 14, 80);
  /// An edge whose abruptness() is lower is the end of a fade.
  double fade = tunable("repair.dropouts.fade", 0.02, 0.002, 0.2);
  /// A synthesiser's plain waves have second differences of this many times their mean.
  double corner = tunable("repair.dropouts.corner", 15.0, 6, 40);
  /// Where their corners are dense, the median second difference is under this share of the mean.
  double plainness = tunable("repair.dropouts.plainness", 0.1, 0, 0.5);
  /// The sound goes on across a cut if each side's model has at most this many times the error of
  /// the other's own there, in the geometric mean.
  double mismatch = tunable("repair.dropouts.mismatch", 20.0, 2, 100);

  /// The flats within this many seconds of a cut decide on it, if their level is this share of its.
  double reach = tunable("repair.dropouts.reach", 1.5, 0.5, 3);
  double level_share = tunable("repair.dropouts.level_share", 0.25, 0.02, 1);
  /// It is a dropout if pauses take less than this share of their time,
  double pause_share = tunable("repair.dropouts.pause_share", 0.4, 0.1, 0.9);
  /// and dropouts less than this share of all time, as beeps would not.
  double lost_share = tunable("repair.dropouts.lost_share", 0.3, 0.1, 0.7);
  /// A gate closes only where the sound is quiet. So they must have at least this chance of all
  /// lying in sound as quiet.
  double chance = tunable("repair.dropouts.chance", 0.02, 0, 0.2);
  /// Flats that come on a beat and take this share of the time are a rhythm.
  double rhythm = tunable("repair.dropouts.rhythm", 0.03, 0.01, 0.3);
  /// A cut whose level is below this share of the peak is passed over.
  double faint = tunable("repair.dropouts.faint", 0.01, 0, 0.05);

  /// Of a gate's many cuts some pass by chance, so an excerpt may have only this many doubtful ones
  /// for each dropout.
  double doubts = tunable("repair.dropouts.doubts", 0.7, 0.3, 4);
  /// Edits lie where the sound is quiet or changes. So one dropout of the excerpt must have a level
  /// of this share of the peak, and a mismatch below this.
  double telling_level = tunable("repair.dropouts.telling_level", 0.25, 0, 0.6);
  double telling_mismatch = tunable("repair.dropouts.telling_mismatch", 4.0, 1.5, 20);
};
const DropoutTuning kDropouts;

/// In seconds. A longer flat is a pause.
constexpr double kLongestDropout = 0.15;
constexpr Index kShortestDropout = 4;  // samples
/// The samples beside a flat that show how the waveform meets it.
constexpr Index kEdge = 3;

/// A run of equal samples that may be a dropout or a pause.
struct Flat {
  Interval span;
  double quieter = 0;  ///< the lower of the peaks on its two sides
  double louder = 0;
  bool is_cut = false;
  /// Infinite unless it is a cut, and middling if its sides are too short to tell.
  double mismatch = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool is_pause() const { return !(mismatch < kDropouts.mismatch); }
};

Waveform steps_of(const Waveform& side) {
  return side.tail(side.size() - 1) - side.head(side.size() - 1);
}

/// The power and the slope's power at the end of `side`, relative to their means, and added. That
/// is about 2 at any phase of a steady sound, and 0 after a fade. `side` leads up to a flat at 0.
double abruptness(const Waveform& side) {
  Waveform joined(side.size() + 1);
  joined << side, 0;
  const Waveform slopes = steps_of(joined).square();
  return side.tail(kEdge).square().mean() / (side - side.mean()).square().mean() +
         slopes.tail(kEdge).mean() / slopes.mean();
}

bool has_corners(const Waveform& side) {
  const Waveform bends = steps_of(steps_of(side)).abs();
  return bends.maxCoeff() >= kDropouts.corner * bends.mean();
}

/// Whether `side` is mostly straight lines, as a staircase or a pulse wave is. Bends below
/// `rounding` count as that much, so that a quantised deep tone is not.
bool is_plain(const Waveform& side, double rounding) {
  const Waveform bends = steps_of(steps_of(side)).abs();
  return 2 * (bends.max(rounding) < kDropouts.plainness * bends.mean()).count() > bends.size();
}

/// What the model of the sound before a flat makes of the rest of a passage.
struct Verdict {
  double bits;         ///< the flat's surprisal
  double own_error;    ///< per sample, before the flat
  double error_after;  ///< per sample after the flat, with the flat unknown
};

/// `quantum` is the width of the range of values that round to the flat's.
Verdict judge(const Waveform& passage, Interval flat, Index order, double quantum) {
  const Autoregression model(passage.head(flat.start), order);
  Waveform errors = model.errors(passage);
  const double own_error = Interval{order, flat.start}.of(errors).square().mean();
  const double variance = std::max(own_error, quantum * quantum / 12);

  const Suspects suspects(model, flat.size());
  const Waveform whitened = suspects.whitened(model.gradient(errors, flat));
  const Waveform deviations = std::sqrt(variance) / quantum / suspects.diagonal();
  const double nats = whitened.square().sum() / (2 * variance) + deviations.max(1).log().sum();
  model.subtract(suspects.excess(whitened), flat.start, errors);
  return {nats / std::numbers::ln2, own_error,
          errors.tail(passage.size() - flat.start).square().sum() /
              static_cast<double>(passage.size() - flat.end)};
}

/// The run `span` of equal samples, unless it is part of the waveform.
std::optional<Flat> examine(const WaveformView& samples, Interval span, Interval room, int rate) {
  const double value = samples[span.start];
  const Index reach = std::max(samples_in(kDropouts.side, rate), 3 * kDropouts.order);
  const Interval range = span.widened(reach).within(room);
  // Both lead up to the flat, and are relative to it.
  const Waveform before = Interval{range.start, span.start}.of(samples) - value;
  const Waveform after = Interval{span.end, range.end}.of(samples).reverse() - value;
  const auto peak = [](const Waveform& side) { return side.matrix().lpNorm<Eigen::Infinity>(); };
  const auto [quieter, louder] = std::minmax({peak(before), peak(after)});
  // A held value's first sample is the last good one.
  Flat flat{{span.start + (value == 0 ? 0 : 1), span.end}, quieter, louder};
  // The silence of A-law, or of a recording with an offset, is not at zero.
  const bool is_long = span.size() > samples_in(kLongestDropout, rate);
  const auto pause = value == 0 || is_long ? std::optional(flat) : std::nullopt;

  const Index order = std::min(kDropouts.order, std::min(before.size(), after.size()) / 4);
  if (order == 0 || is_long) return pause;
  const auto around = span.widened(reach).within({0, samples.size()}).of(samples);
  if (value == around.maxCoeff() || value == around.minCoeff()) return std::nullopt;  // a crest
  // A short flat may be chance, which only a full model can rule out.
  if (flat.span.size() < (order < kDropouts.order ? kDropouts.order / 2 : kShortestDropout))
    return std::nullopt;
  if (std::min(abruptness(before), abruptness(after)) < kDropouts.fade) return pause;

  const Waveform passage = range.of(samples);
  const Waveform distances = (passage - value).abs();
  const double quantum = (distances > rounding_error(passage)).select(distances, louder).minCoeff();
  if (std::max(peak(before.tail(kEdge)), peak(after.tail(kEdge))) <= 2 * quantum) return pause;
  const Interval local = flat.span.shifted(-range.start);
  const Verdict forward = judge(passage, local, order, quantum);
  const Verdict backward =
      judge(passage.reverse(), {passage.size() - local.end, passage.size() - local.start}, order,
            quantum);
  if (std::min(forward.bits, backward.bits) < kDropouts.least_bits) return std::nullopt;

  const double rounding = std::min(quantum, louder / 1000);
  if ((has_corners(before) && has_corners(after)) || is_plain(before, rounding) ||
      is_plain(after, rounding))
    return pause;
  flat.is_cut = true;
  const double ratios =
      forward.error_after / forward.own_error * backward.error_after / backward.own_error;
  flat.mismatch = order == kDropouts.order ? std::sqrt(ratios) : kDropouts.telling_mismatch;
  return flat;
}

/// The runs of equal samples that are neither on a rail nor made by rounding.
Intervals runs_in(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
                  double finest_step) {
  Intervals runs;
  for (Interval run; run.end < samples.size();) {
    run.start = run.end = find_flat(samples.data(), run.end, samples.size());
    while (run.end < samples.size() && samples[run.end] == samples[run.start]) ++run.end;
    if (run.empty() || rail_at(rails, samples[run.start]) != nullptr) continue;
    // Quantisation leaves countless flats, which the waveform meets in small steps.
    const bool is_rest = samples[run.start] == 0 && run.size() > samples_in(kDropouts.side, rate);
    const auto edges = run.widened(kEdge).within({0, samples.size()}).of(samples);
    const double steps = (edges - samples[run.start]).abs().maxCoeff() / finest_step;
    if (is_rest || steps > 2 * kEdge) runs.push_back(run);
  }
  return runs;
}

std::vector<Flat> flats_among(const Intervals& runs, const WaveformView& samples, int rate) {
  Intervals breaks;
  std::ranges::copy_if(runs, std::back_inserter(breaks),
                       [](Interval run) { return run.size() >= kDropouts.order; });
  std::vector<Flat> flats;
  for (const Interval& run : runs) {
    // The sound on each side ends at the next long flat.
    const auto previous = std::ranges::lower_bound(breaks, run);
    const auto next = std::ranges::upper_bound(breaks, run);
    const Interval room{previous == breaks.begin() ? 0 : std::prev(previous)->end,
                        next == breaks.end() ? samples.size() : next->start};
    if (const auto flat = examine(samples, run, room, rate)) flats.push_back(*flat);
  }
  return flats;
}

/// The flats around a cut, of those that are not much quieter than it.
struct Neighbours {
  double count = 0;
  double paused = 0;  ///< samples
  double lost = 0;    ///< samples
  double level = 0;   ///< of the loudest
};

Neighbours neighbours_of(const Flat& cut, std::span<const Flat> near, int rate) {
  Neighbours sum;
  double longest_rest = 0;
  for (const Flat& flat : near) {
    if (flat.louder < kDropouts.level_share * cut.quieter) continue;
    ++sum.count;
    const double length = std::min(static_cast<double>(flat.span.size()), kLongestDropout * rate);
    (flat.is_pause() ? sum.paused : sum.lost) += length;
    if (!flat.is_cut) longest_rest = std::max(longest_rest, length);
    sum.level = std::max(sum.level, flat.quieter);
  }
  sum.paused -= longest_rest;  // one silence, as before a song, is no sign of a gate
  return sum;
}

/// Whether the sound has flats like `cut` of its own, as ADPCM and a sample-and-hold have: most of
/// the `runs` of a quarter of its length or more are not among the cuts in `flats`.
bool is_commonplace(Interval cut, std::span<const Interval> runs, std::span<const Flat> flats) {
  const auto is_like = [&](Interval span) {
    return 4 * span.size() >= cut.size() && span.size() <= 4 * cut.size();
  };
  const auto cuts = std::ranges::count_if(
      flats, [&](const Flat& flat) { return flat.is_cut && is_like(flat.span); });
  return std::ranges::count_if(runs, is_like) > 2 * cuts + 2;
}

/// Whether the long ones of `flats` mostly end in a steady beat, as a sequencer's rests do.
bool is_rhythm(std::span<const Flat> flats, int rate) {
  constexpr Index kFewestBeats = 3;
  const Index jitter = samples_in(0.001, rate);
  Index count = 0;
  Index beats = 0;
  Index last_end = 0;
  Index last_period = 0;
  for (const Flat& flat : flats) {
    if (flat.span.size() < 2 * jitter) continue;
    const Index period = flat.span.end - std::exchange(last_end, flat.span.end);
    if (std::abs(period - std::exchange(last_period, period)) <= jitter &&
        static_cast<double>(flat.span.size()) >= kDropouts.rhythm * static_cast<double>(period))
      ++beats;
    ++count;
  }
  return beats >= kFewestBeats && 3 * beats >= count;
}

}  // namespace

Dropouts find_dropouts(const WaveformView& samples, int rate, const std::vector<Rail>& rails,
                       double finest_step) {
  const Intervals runs = runs_in(samples, rate, rails, finest_step);
  const std::vector<Flat> flats = flats_among(runs, samples, rate);
  if (std::ranges::none_of(flats, &Flat::is_cut)) return {};
  Intervals spans;
  for (const Flat& flat : flats) spans.push_back(flat.span);
  const Interval whole{0, samples.size()};
  const Index frame = std::max<Index>(samples_in(kDropouts.side, rate), 1);
  const Waveform peaks = Waveform::NullaryExpr(ceil_div(whole.size(), frame), [&](Index n) {
    return Interval{n * frame, (n + 1) * frame}.within(whole).of(samples).abs().maxCoeff();
  });

  Dropouts dropouts;
  std::size_t commonplace = 0;
  bool is_proven = false;
  for (const Flat& cut : flats) {
    if (!cut.is_cut) continue;
    const Interval near = cut.span.widened(samples_in(kDropouts.reach, rate)).within(whole);
    const auto levels = Interval{near.start / frame, ceil_div(near.end, frame)}.of(peaks);
    if (cut.quieter < kDropouts.faint * levels.maxCoeff()) continue;
    const auto overlap = overlapping(spans, near);
    const auto others = std::span(flats).subspan(overlap.data() - spans.data(), overlap.size());
    if (is_commonplace(cut.span, overlapping(runs, near), others)) {
      ++commonplace;
      continue;
    }
    const auto [count, paused, lost, level] = neighbours_of(cut, others, rate);
    constexpr double kRipple = 1.05;  // of the peaks of a steady sound
    const double as_quiet = (levels <= kRipple * level).cast<double>().mean();
    const bool is_certain = paused < kDropouts.pause_share * (paused + lost) &&
                            lost < kDropouts.lost_share * static_cast<double>(near.size()) &&
                            std::pow(as_quiet, count - 1) >= kDropouts.chance &&
                            !is_rhythm(others, rate);
    (is_certain ? dropouts.certain : dropouts.doubtful).push_back(cut.span);
    // A fast gate also closes between the pulses of a loud voice.
    const double edges = cut.span.widened(frame / 10).within(whole).of(samples).abs().maxCoeff();
    is_proven |= is_certain && edges >= cut.quieter / 4 &&
                 cut.mismatch < kDropouts.telling_mismatch &&
                 cut.quieter >= kDropouts.telling_level * levels.maxCoeff();
  }
  if (!is_proven || static_cast<double>(dropouts.doubtful.size() + commonplace) >
                        kDropouts.doubts * static_cast<double>(dropouts.certain.size())) {
    std::ranges::copy(std::exchange(dropouts.certain, {}), std::back_inserter(dropouts.doubtful));
    std::ranges::sort(dropouts.doubtful);
  }
  return dropouts;
}

}  // namespace stemfill
