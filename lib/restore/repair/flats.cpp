#include "restore/repair/flats.h"

#include <numbers>

#include "core/tunable.h"
#include "restore/repair/likelihood.h"
#include "restore/repair/measures.h"
#include "restore/repair/rails.h"

namespace stemfill {
namespace {

struct FlatTuning {
  /// The seconds of sound that are modelled on each side of a flat, and the model's order.
  double side = tunable("repair.flats.side", 0.02, 0.005, 0.05);
  Index order = tunable("repair.flats.order", Index{16}, 4, 48);
  /// The surprisal, -log2 of its probability, from which a flat is a cut.
  double least_bits = tunable("repair.flats.least_bits", 30.0, 14, 80);
  /// An edge whose abruptness is lower is the end of a fade.
  double fade = tunable("repair.flats.fade", 0.005, 0.001, 0.2);
  /// A cut is compared with the sound within this many seconds.
  double context = tunable("repair.flats.context", 1.5, 0.5, 3);
};
const FlatTuning kFlats;

/// In seconds. A longer flat is a pause.
constexpr double kLongestDropout = 0.15;
constexpr Index kShortestDropout = 4;  // samples
/// The samples beside a flat that show how the waveform meets it.
constexpr Index kEdge = 3;

/// The power and the slope's power at the end of `side`, relative to their means, and added. That
/// is about 2 at any phase of a steady sound, and 0 after a fade. `side` leads up to a flat at 0.
double abruptness(const Waveform& side) {
  Waveform joined(side.size() + 1);
  joined << side, 0;
  const Waveform slopes = steps_of(joined).square();
  return side.tail(kEdge).square().mean() / (side - side.mean()).square().mean() +
         slopes.tail(kEdge).mean() / slopes.mean();
}

/// What the model of the sound before a flat makes of it.
struct Surprise {
  double bits;        ///< the flat's surprisal
  bool follows_jump;  ///< the sample before it is already off the waveform
};

/// `quantum` is the width of the range of values that round to the flat's.
Surprise surprise_at(const Waveform& passage, Interval flat, Index order, double quantum) {
  constexpr double kJump = 3;  // standard deviations
  const Autoregression model(passage.head(flat.start), order);
  const Waveform errors = model.errors(passage);
  const double variance =
      std::max(mean_square(errors, {order, flat.start}), quantum * quantum / 12);
  const Suspects suspects(model, flat.size());
  const Waveform whitened = suspects.whitened(model.gradient(errors, flat));
  const Waveform deviations = std::sqrt(variance) / quantum / suspects.diagonal();
  const double nats = whitened.square().sum() / (2 * variance) + deviations.max(1).log().sum();
  return {nats / std::numbers::ln2, std::abs(errors[flat.start - 1]) > kJump * std::sqrt(variance)};
}

/// The run `span` of equal samples, unless it is part of the waveform.
std::optional<Flat> examine(const WaveformView& samples, Interval span, int rate,
                            double finest_step) {
  const double value = samples[span.start];
  const bool is_zero = 2 * std::abs(value) <= finest_step;  // A-law's is half a step off
  const Index reach = std::max(samples_in(kFlats.side, rate), 3 * kFlats.order);
  const Interval range = span.widened(reach).within({0, samples.size()});
  // Both lead up to the flat, and are relative to it.
  const Waveform before = Interval{range.start, span.start}.of(samples) - value;
  const Waveform after = Interval{span.end, range.end}.of(samples).reverse() - value;
  const auto peak = [](const Waveform& side) { return side.matrix().lpNorm<Eigen::Infinity>(); };
  const auto [quieter, louder] = std::minmax({peak(before), peak(after)});
  // A held value's first sample is the last good one.
  Flat flat{{span.start + (is_zero ? 0 : 1), span.end}, quieter};
  // The silence of a recording with an offset is not at zero.
  const bool is_long = span.size() > samples_in(kLongestDropout, rate);
  const auto pause = [&] { return is_zero || is_long ? std::optional(flat) : std::nullopt; };

  const Index order = std::min(kFlats.order, std::min(before.size(), after.size()) / 4);
  if (order == 0 || is_long) return pause();
  const Waveform passage = range.of(samples);
  if (value == passage.maxCoeff() || value == passage.minCoeff()) return std::nullopt;  // a crest
  if (flat.span.size() < kShortestDropout) return std::nullopt;
  if (std::min(abruptness(before), abruptness(after)) < kFlats.fade) return pause();

  const Waveform distances = (passage - value).abs();
  const double quantum = (distances > rounding_error(passage)).select(distances, louder).minCoeff();
  const auto [bits, follows_jump] =
      surprise_at(passage, flat.span.shifted(-range.start), order, quantum);
  if (bits < kFlats.least_bits) return std::nullopt;
  if (follows_jump) flat.span = span;  // silence with an offset, and no held value
  flat.is_cut = true;
  return flat;
}

/// The runs of equal samples that are not made by rounding.
Intervals runs_in(const WaveformView& samples, double finest_step) {
  Intervals runs;
  for (Interval run; run.end < samples.size();) {
    run.start = run.end = find_flat(samples.data(), run.end, samples.size());
    while (run.end < samples.size() && samples[run.end] == samples[run.start]) ++run.end;
    if (run.empty()) continue;
    // Quantisation leaves countless flats, which the waveform meets in small steps.
    const auto edges = run.widened(kEdge).within({0, samples.size()}).of(samples);
    const double steps = (edges - samples[run.start]).abs().maxCoeff() / finest_step;
    if (steps > 2 * kEdge) runs.push_back(run);
  }
  return runs;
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

/// Relates the cuts among `flats` to the sound around them, whose peaks are taken in each `frame`.
void compare_with_context(std::vector<Flat>& flats, const Samples& excerpt, Index channel,
                          SideChain& side_chain, const Intervals& runs, Index frame, int rate) {
  const Index context = samples_in(kFlats.context, rate);
  const Waveform peaks = block_peaks(excerpt.col(channel), frame);
  const std::vector<Flat> examined = flats;
  Intervals spans;
  for (const Flat& flat : flats) spans.push_back(flat.span);
  const std::vector<Quietness> quietness =
      side_chain.quietness_before(channel, spans, context, rate);
  for (std::size_t n = 0; n < flats.size(); ++n) {
    Flat& flat = flats[n];
    if (!flat.is_cut) continue;
    const Interval near = flat.span.widened(context).within({0, excerpt.rows()});
    const Interval frames{near.start / frame, ceil_div(near.end, frame)};
    flat.loudness = flat.quieter / std::sqrt(frames.of(peaks).square().mean());
    flat.quietness = quietness[n];
    flat.is_cut = !is_commonplace(flat.span, overlapping(runs, near), flats_within(examined, near));
  }
}

}  // namespace

std::vector<Flat> find_flats(const Samples& excerpt, Index channel, SideChain& side_chain, int rate,
                             const std::vector<Rail>& rails, double finest_step) {
  const WaveformView samples = excerpt.col(channel);
  Intervals runs;
  Intervals plateaus;
  for (const Interval& run : runs_in(samples, finest_step))
    (rail_at(rails, samples[run.start]) != nullptr ? plateaus : runs).push_back(run);
  std::vector<Flat> examined;
  for (const Interval& run : runs) {
    if (const auto flat = examine(samples, run, rate, finest_step)) examined.push_back(*flat);
  }
  const Index frame = std::max<Index>(samples_in(kFlats.side, rate), 1);
  if (std::ranges::any_of(examined, &Flat::is_cut))
    compare_with_context(examined, excerpt, channel, side_chain, runs, frame, rate);

  std::vector<Flat> flats;
  for (const Flat& flat : examined) {
    // A pulse wave has a pause in each period. One in each frame is kept, to bound the memory.
    if (flat.is_cut || flats.empty() || flats.back().is_cut ||
        flat.span.end - flats.back().span.end >= frame) {
      flats.push_back(flat);
    }
  }
  // These have no loudness, since a clipped crest would agree with its sides too. A long crest, as
  // of wind on the microphone, leaves the rail no faster than the sound moves.
  for (const Interval& held : held_values(samples, std::move(plateaus), rate)) {
    if (held.start > 0 && held.size() <= samples_in(kLongestDropout, rate) &&
        ends_in_jump(samples, held, rate, 1)) {
      flats.push_back({.span = {held.start + 1, held.end}, .is_cut = true});
    }
  }
  std::ranges::sort(flats, {}, &Flat::span);
  return flats;
}

std::span<const Flat> flats_within(std::span<const Flat> flats, Interval range) {
  return {std::ranges::partition_point(
              flats, [&](const Flat& flat) { return flat.span.end <= range.start; }),
          std::ranges::partition_point(
              flats, [&](const Flat& flat) { return flat.span.start < range.end; })};
}

}  // namespace stemfill
