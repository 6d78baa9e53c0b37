#include "restore/repair/clicks.h"

#include <array>
#include <limits>

#include "core/tunable.h"
#include "restore/repair/likelihood.h"
#include "restore/repair/prediction.h"
#include "restore/repair/rails.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct ClickTuning {
  /// The seconds that share a model, and its order.
  double block = tunable("repair.clicks.block", 0.04, 0.015, 0.1);
  Index order = tunable("repair.clicks.order", Index{32}, 8, 64);
  // In units of the error variance.
  /// A click is sought from an error of this power.
  double onset = tunable("repair.clicks.onset", 120.0, 15, 300);
  /// Each of its samples must explain this much, and all together this much more.
  double per_sample = tunable("repair.clicks.per_sample", 6.0, 1, 20);
  double least = tunable("repair.clicks.least", 200.0, 20, 600);

  /// A click below this share of the excerpt's peak is passed over.
  double faint = tunable("repair.clicks.faint", 0.005, 0, 0.03);
  /// A note starts or stops where the power in this many seconds changes by this factor.
  double side = tunable("repair.clicks.side", 0.01, 0.003, 0.03);
  double attack = tunable("repair.clicks.attack", 20.0, 2, 100);
  /// The peak power of a sound is up to this many times its median.
  double crest = tunable("repair.clicks.crest", 60.0, 2, 200);

  /// The order, in seconds, of the model that removes clicks.
  double removal_order = tunable("repair.clicks.removal_order", 0.008, 0.002, 0.03);
  /// The factor on the error variance in removal. The higher, the less is taken.
  double caution = tunable("repair.clicks.caution", 10.0, 1, 100);
};
const ClickTuning kClicks;

/// In seconds, but at least the model's order.
constexpr double kLongestClick = 0.0025;
/// In seconds: half a period of the deepest tone.
constexpr double kLongestCrest = 0.025;

double mean_square(const Waveform& values, Interval range) {
  range = range.within({0, values.size()});
  return range.empty() ? 0 : range.of(values).square().mean();
}

/// The variance of Gaussian errors with the same median size as these, which clicks hardly change.
double robust_variance(const WaveformView& errors) {
  constexpr Index kStride = 4;
  constexpr double kMedianSquare = 0.455;
  Waveform squares = errors(Eigen::seq(0, errors.size() - 1, kStride)).square();
  std::nth_element(squares.begin(), squares.begin() + squares.size() / 2, squares.end());
  return squares[squares.size() / 2] / kMedianSquare;
}

/// Whether `click` leads to or from a flat, as the edge of a silence or of a square wave does.
bool is_edge(const Waveform& samples, Interval click) {
  const Index reach = kClicks.order / 2;
  const auto is_flat = [&](Index start) {
    return (samples.segment(start, reach) == samples[start]).all();
  };
  const Index before = click.start - reach - 1;
  const bool is_within_flat =
      is_flat(before) && is_flat(click.end) && samples[before] == samples[click.end];
  return (is_flat(before) || is_flat(click.end)) && !is_within_flat;
}

/// Whether a sound starts or stops at `click`: one side is far louder than the other, and the click
/// does not stand out from that one.
bool is_attack(const Waveform& samples, Interval click, int rate) {
  const Interval near =
      click.widened(std::max<Index>(samples_in(kClicks.side, rate), 1)).within({0, samples.size()});
  const auto [quieter, louder] =
      std::minmax({robust_variance(Interval{near.start, click.start}.of(samples)),
                   robust_variance(Interval{click.end, near.end}.of(samples))});
  return louder > kClicks.attack * quieter &&
         click.of(samples).square().maxCoeff() < kClicks.crest * louder;
}

/// The posterior mean of the click in `span`, v = (B + sigma^2 / lambda)^-1 d. The variances lambda
/// of its samples are first half the energy of a white click with the observed errors, and then the
/// power of the first estimate around each.
Waveform expected_click(const Autoregression& model, const Waveform& errors, Interval span) {
  const Waveform gradient = model.gradient(errors, span);
  const Index count = span.size();
  const Interval reached{span.start, span.end + model.order()};
  const double energy = reached.of(errors).square().sum();
  const double before = mean_square(errors, {span.start - kClicks.order, span.start});
  double variance = before;
  Waveform power = Waveform::Constant(count, energy / (2 * model.lags()[0]));
  Waveform click = Waveform::Zero(count);
  for (int turn = 0; turn < 2 && (power > 0).all(); ++turn) {
    const Waveform loading = kClicks.caution * variance / power;
    const Suspects suspects(model, count, loading);
    const Waveform whitened = suspects.whitened(gradient);
    click = suspects.excess(whitened);
    const double left = energy - whitened.square().sum() - (loading * click.square()).sum();
    variance = std::max(before, left / static_cast<double>(reached.size()));
    power = click.square();
    power.head(count - 1) += click.tail(count - 1).square();
    power.tail(count - 1) += click.head(count - 1).square();
  }
  return click;
}

/// One pass over a block, from left to right. Each click is taken out before the next is sought.
class ClickScan {
 public:
  /// `clean` is the last pass's estimate of the sound in `samples`.
  ClickScan(const Waveform& samples, const Waveform& clean, Index longest, double faintest)
      : model_(clean, kClicks.order),
        longest_(longest),
        faintest_(faintest),
        errors_(model_.errors(samples)),
        variance_(std::max(robust_variance(model_.errors(clean)),
                           std::pow(rounding_error(samples), 2))) {}

  /// Subtracts the clicks from `samples`, and returns them.
  Intervals run(Waveform& samples) {
    Intervals clicks;
    const Index order = model_.order();
    for (Index n = 2 * order; n + 2 * order < errors_.size(); ++n) {
      if (errors_[n] * errors_[n] <= kClicks.onset * variance_) continue;
      if (!suspects_) suspects_.emplace(model_, longest_);
      const Candidate best = likeliest_at(n);
      if (best.span.empty()) continue;
      const Waveform click = suspects_->excess(best.whitened);
      const Interval reached{best.span.start, best.span.end + order};
      const Waveform before = reached.of(errors_);
      model_.subtract(click, best.span.start, errors_);
      if (is_click(best)) {
        best.span.of(samples) -= click;
        if (click.abs().maxCoeff() >= faintest_) clicks.push_back(best.span);
      } else {
        reached.of(errors_) = before;
      }
      n = std::max(n, best.span.end - 1);
    }
    return clicks;
  }

 private:
  struct Candidate {
    Interval span;
    Waveform whitened;
    double gain = 0;  ///< |z|^2, less the price of its samples
  };

  /// The span from `onset`, or a little earlier, that explains the most error for its length. It
  /// ends where nothing is explained for a while, and so leaves a later click to itself.
  [[nodiscard]] Candidate likeliest_at(Index onset) const {
    const Index order = model_.order();
    const double variance = std::max(variance_, mean_square(errors_, {onset - order, onset}));
    Candidate best;
    for (Index lead = 0; lead < order / 2; lead = 2 * lead + 1) {
      const Index start = onset - lead;
      const Interval span{start, std::min(start + longest_, errors_.size() - order)};
      const Waveform whitened = suspects_->whitened(model_.gradient(errors_, span));
      double gain = 0;
      Index length = 0;
      Index quiet = 0;
      for (Index n = 0; n < span.size(); ++n) {
        gain += whitened[n] * whitened[n] - kClicks.per_sample * variance;
        if (gain > best.gain) std::tie(best.gain, length) = std::pair(gain, n + 1);
        quiet = whitened[n] * whitened[n] > kClicks.per_sample * variance ? 0 : quiet + 1;
        if (quiet > order / 2 + lead) break;
      }
      if (length > 0) best = {{start, start + length}, whitened.head(length), best.gain};
    }
    return best;
  }

  /// With the candidate taken out, the errors around it show what the sound itself does. They stay
  /// high after the attack of a note and the pulse of a voice.
  [[nodiscard]] bool is_click(const Candidate& candidate) const {
    const auto [start, end] = candidate.span;
    const Index order = model_.order();
    const Interval after = Interval{end, end + errors_.size() / 3}.within({0, errors_.size()});
    const double variance = std::max({variance_, mean_square(errors_, {start - order, start}),
                                      mean_square(errors_, {start, end + order}),
                                      2 * robust_variance(after.of(errors_))});
    return candidate.whitened.square().sum() >=
           (kClicks.least + kClicks.per_sample * static_cast<double>(end - start)) * variance;
  }

  Autoregression model_;
  Index longest_;
  double faintest_;
  std::optional<Suspects> suspects_;  ///< for the longest click
  Waveform errors_;
  double variance_;
};

/// Clicks spoil the model, so it is fitted again without those that the first pass finds.
Intervals clicks_in_block(const Waveform& samples, Index longest, double faintest) {
  Waveform clean = samples;
  if (ClickScan(samples, samples, longest, faintest).run(clean).empty()) return {};
  Waveform cleaner = samples;
  return ClickScan(samples, clean, longest, faintest).run(cleaner);
}

/// The runs of samples that, moved by 2 `full_scale` toward the other side, leave the least sum of
/// squared steps. By Viterbi's algorithm, with the states 0 for a sound sample and 1 for a moved
/// one.
Intervals smoothest_wraps(const Waveform& samples, double full_scale) {
  const auto value = [&](Index n, int state) {
    return samples[n] - state * std::copysign(2 * full_scale, samples[n]);
  };
  std::array<double, 2> costs{0, std::numeric_limits<double>::infinity()};
  std::vector<std::array<bool, 2>> came_from(samples.size());
  for (Index n = 1; n < samples.size(); ++n) {
    const std::array<double, 2> last = costs;
    for (const int state : {0, 1}) {
      const auto via = [&](int from) {
        const double step = value(n, state) - value(n - 1, from);
        return last[from] + step * step;
      };
      came_from[n][state] = via(1) < via(0);
      costs[state] = std::min(via(0), via(1));
    }
  }
  Intervals spans;
  bool is_moved = false;
  for (Index n = samples.size() - 1; n > 0; --n) {
    if (is_moved) {
      if (spans.empty() || spans.back().start > n + 1 || samples[n] * samples[n + 1] < 0) {
        spans.push_back({n, n + 1});
      }
      spans.back().start = n;
    }
    is_moved = came_from[n][is_moved ? 1 : 0];
  }
  return spans;
}

/// Moves the samples that wrapped round back to their side, and returns them.
Faults unwrap(Waveform& samples, int rate) {
  const double peak = samples.abs().maxCoeff();
  const Index longest = samples_in(kLongestCrest, rate);
  const Index steps = samples.size() - 1;
  if (((samples.tail(steps) - samples.head(steps)).abs() <= peak).all()) return {};
  const Intervals spans = smoothest_wraps(samples, peak);
  if (spans.empty()) return {};
  // Full scale is a power of two unless the level was changed, and the peak falls short of it by a
  // part of a step. With more crossings, it comes closer.
  const double power_of_two = std::exp2(std::ceil(std::log2(peak)));
  double step = 0;
  for (const Interval& span : spans) {
    step += std::abs(2 * power_of_two - std::abs(samples[span.start] - samples[span.start - 1]));
  }
  const double shortfall = step / std::pow(static_cast<double>(spans.size()), 1.5);
  const double full_scale = power_of_two - peak <= shortfall / 2 ? power_of_two : peak;
  const auto wrap_of = [&](Interval span) {
    return std::copysign(2 * full_scale, -samples[span.start]);
  };
  Waveform unwrapped = samples;
  for (const Interval& span : spans) span.of(unwrapped) += wrap_of(span);

  Faults wraps;
  for (const Interval& span : spans) {
    // A square wave would become a constant, which no crest is.
    const Interval near = span.widened(longest).within({0, samples.size()});
    const auto falls = [&](Interval side) {
      return (side.of(unwrapped) / wrap_of(span)).minCoeff() < 0.25;
    };
    if (near.size() <= 2 * kClicks.order || !falls({near.start, span.start}) ||
        !falls({span.end, near.end}))
      continue;
    const Autoregression model(near.of(unwrapped), kClicks.order);
    const Interval reached =
        Interval{span.start, span.end + model.order()}.within(near).shifted(-near.start);
    if (mean_square(model.errors(near.of(unwrapped)), reached) <
        mean_square(model.errors(near.of(samples)), reached) / 2) {
      wraps.push_back({.kind = Damage::kClick, .span = span, .wrap = wrap_of(span)});
    }
  }
  for (const Fault& fault : wraps) fault.span.of(samples) += fault.wrap;
  return wraps;
}

/// Estimates the clicks in `spans` of `damaged` anew, one after the other. `sound` holds the last
/// estimate, and gets the new one.
void refine(const Autoregression& model, const Waveform& damaged, const Intervals& spans,
            Waveform& sound) {
  Waveform errors = model.errors(sound);
  for (const Interval& span : spans) {
    if (span.start < model.order() || span.end + model.order() > sound.size()) continue;
    model.subtract(span.of(sound) - span.of(damaged), span.start, errors);
    const Waveform click = expected_click(model, errors, span);
    model.subtract(click, span.start, errors);
    span.of(sound) = span.of(damaged) - click;
  }
}

}  // namespace

Faults find_clicks(Waveform samples, int rate) {
  Faults faults = unwrap(samples, rate);
  const Interval whole{0, samples.size()};
  const Index longest = std::max(samples_in(kLongestClick, rate), kClicks.order);
  const Index margin = longest + 2 * kClicks.order;
  const Index blocks = ceil_div(whole.size(), std::max(samples_in(kClicks.block, rate), margin));
  if (whole.size() <= 2 * margin) return faults;

  const double faintest = kClicks.faint * samples.abs().maxCoeff();
  std::vector<Intervals> found(blocks);
  parallel_for(blocks, [&](Index block) {
    const Interval own = part_of(whole, block, blocks);
    const Interval range = own.widened(margin).within(whole);
    for (Interval click : clicks_in_block(range.of(samples), longest, faintest)) {
      click = click.shifted(range.start);
      click.end += kClicks.order / 4;  // a tail that is too faint to be found
      if (own.start <= click.start && click.start < own.end && !is_edge(samples, click) &&
          !is_attack(samples, click, rate)) {
        found[block].push_back(click);
      }
    }
  });
  Intervals clicks;
  for (const Intervals& own : found) clicks.insert(clicks.end(), own.begin(), own.end());
  for (const Interval& span : merged(std::move(clicks))) faults.push_back({Damage::kClick, span});
  return faults;
}

void remove_clicks(Waveform& samples, const Intervals& spans, const Intervals& gaps, int rate) {
  const Waveform damaged = samples;
  const Index block = std::max<Index>(samples_in(kClicks.block, rate), 1);
  Intervals groups;
  for (const Interval& span : spans) {
    if (groups.empty() || span.end - groups.back().start > block) groups.push_back(span);
    groups.back().end = span.end;
  }
  Intervals unknown = spans;
  unknown.insert(unknown.end(), gaps.begin(), gaps.end());
  unknown = merged(std::move(unknown));

  // A short model fits between the clicks. Its estimate lets a long one be fitted across them.
  const Index long_order = std::max(samples_in(kClicks.removal_order, rate), kClicks.order);
  for (const bool is_first : {true, false}) {
    const Waveform last = samples;
    parallel_for(std::ssize(groups), [&](Index index) {
      const Interval group = groups[index];
      const Index wanted = is_first ? kClicks.order : long_order;
      const Index context = 3 * wanted + block / 8;
      const Interval range = group.widened(context).within({0, samples.size()});
      const Index order = std::min({wanted, group.start - range.start, range.end - group.end});
      const Intervals known = outside(is_first ? unknown : gaps, range);
      if (known.empty() || (!is_first && order < kClicks.order)) return;
      Intervals local;
      for (const Interval& span : overlapping(spans, is_first ? range : group)) {
        local.push_back(span.shifted(-range.start));
      }
      Waveform sound = range.of(last);
      const Autoregression model(fit_predictor(last, known, order, group, context));
      refine(model, range.of(damaged), local, sound);
      if (is_first) refine(model, range.of(damaged), local, sound);
      group.of(samples) = group.shifted(-range.start).of(sound);
    });
  }
}

}  // namespace stemfill
