#include "restore/repair/click_removal.h"

#include "core/tunable.h"
#include "restore/repair/likelihood.h"
#include "restore/repair/measures.h"
#include "restore/repair/prediction.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct RemovalTuning {
  /// The seconds of clicks that share a model, and its order in seconds.
  double block = tunable("repair.removal.block", 0.04, 0.015, 0.1);
  double order = tunable("repair.removal.order", 0.008, 0.002, 0.03);
  /// The factor on the error variance. The higher, the less is taken.
  double caution = tunable("repair.removal.caution", 10.0, 1, 100);
  /// The noise under the short model, as a share of the peak; the long one has a tenth. It fills
  /// the empty band of resampled or coded sound.
  double noise = tunable("repair.removal.noise", 0.01, 1e-4, 0.03);
};
const RemovalTuning kRemoval;

/// The posterior mean of the click in `span`, v = (B + sigma^2 / lambda)^-1 d. The variances lambda
/// of its samples are first half the energy of a white click with the observed errors, and then the
/// power of the first estimate around each.
Waveform expected_click(const Autoregression& model, const Waveform& errors, Interval span) {
  const Waveform gradient = model.gradient(errors, span);
  const Index count = span.size();
  const Interval reached{span.start, span.end + model.order()};
  const double energy = reached.of(errors).square().sum();
  const double before = mean_square(errors, {span.start - kShortOrder, span.start});
  double variance = before;
  Waveform power = Waveform::Constant(count, energy / (2 * model.lags()[0]));
  Waveform click = Waveform::Zero(count);
  for (int turn = 0; turn < 2 && (power > 0).all(); ++turn) {
    const Waveform loading = kRemoval.caution * variance / power;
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

void remove_clicks(Waveform& samples, const Intervals& spans, const Intervals& gaps, int rate) {
  const Waveform damaged = samples;
  const Index block = std::max<Index>(samples_in(kRemoval.block, rate), 1);
  Intervals groups;
  for (const Interval& span : spans) {
    if (groups.empty() || span.end - groups.back().start > block) groups.push_back(span);
    groups.back().end = span.end;
  }
  Intervals unknown = spans;
  unknown.insert(unknown.end(), gaps.begin(), gaps.end());
  unknown = merged(std::move(unknown));

  // A short model fits between the clicks. Its estimate lets a long one be fitted across them.
  const Index long_order = std::max(samples_in(kRemoval.order, rate), kShortOrder);
  for (const bool is_first : {true, false}) {
    const Waveform last = samples;
    parallel_for(std::ssize(groups), [&](Index index) {
      const Interval group = groups[index];
      const Index wanted = is_first ? kShortOrder : long_order;
      const Index context = 3 * wanted + block / 8;
      const Interval range = group.widened(context).within({0, samples.size()});
      const Index order = std::min({wanted, group.start - range.start, range.end - group.end});
      const Intervals known = outside(is_first ? unknown : gaps, range);
      if (known.empty() || (!is_first && order < kShortOrder)) return;
      // The long model's errors are needed only as far as it reaches.
      const Interval near = is_first ? range : group.widened(order + kShortOrder).within(range);
      Intervals local;
      for (const Interval& span : overlapping(spans, is_first ? range : group)) {
        local.push_back(span.shifted(-near.start));
      }
      Waveform sound = near.of(last);
      const double noise = is_first ? kRemoval.noise : kRemoval.noise / 10;
      const Autoregression model(fit_predictor(last, known, order, group, context, noise));
      refine(model, near.of(damaged), local, sound);
      group.of(samples) = group.shifted(-near.start).of(sound);
    });
  }
}

}  // namespace stemfill
