#include "restore/repair/clicks.h"

#include "core/quantile.h"
#include "core/tunable.h"
#include "restore/repair/likelihood.h"
#include "restore/repair/measures.h"
#include "restore/repair/wraps.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct ClickTuning {
  /// The seconds that share a model.
  double block = tunable("repair.clicks.block", 0.04, 0.015, 0.1);
  /// The noise under it, as a share of the peak. That fills the empty band of resampled or coded
  /// sound, in which the model would otherwise spend all its gain.
  double noise = tunable("repair.clicks.noise", 0.01, 1e-5, 0.03);
  // In units of the error variance.
  /// A click is sought from an error of this power.
  double onset = tunable("repair.clicks.onset", 250.0, 15, 600);
  /// Each of its samples must explain this much, and all together this much more.
  double per_sample = tunable("repair.clicks.per_sample", 6.0, 1, 20);
  double least = tunable("repair.clicks.least", 200.0, 20, 600);
  /// A click ends: its mean error is this many times that which is left in and just after it.
  double contrast = tunable("repair.clicks.contrast", 50.0, 6, 200);

  /// Its errors hold this share of its energy. The model's own ringing, after a step or the pulse
  /// of a voice, takes far less.
  double surprise = tunable("repair.clicks.surprise", 0.1, 0, 0.5);
  /// A click below this share of the excerpt's peak is passed over.
  double faint = tunable("repair.clicks.faint", 0.005, 0, 0.03);
  /// A note starts or stops where the power in this many seconds changes by this factor.
  double side = tunable("repair.clicks.side", 0.01, 0.003, 0.03);
  double attack = tunable("repair.clicks.attack", 20.0, 2, 100);
  /// The peak power of a sound is up to this many times its median.
  double crest = tunable("repair.clicks.crest", 60.0, 2, 200);
};
const ClickTuning kClicks;

/// In seconds, but at least the model's order.
constexpr double kLongestClick = 0.0025;

/// The variance of Gaussian errors with the same median size as these, which clicks hardly change.
double robust_variance(const WaveformView& errors) {
  constexpr Index kStride = 4;
  constexpr double kMedianSquare = 0.455;
  return quantile_of(errors(Eigen::seq(0, errors.size() - 1, kStride)).square(), 0.5) /
         kMedianSquare;
}

/// Whether `click` leads to or from a flat, as the edge of a silence or of a square wave does.
bool is_edge(const Waveform& samples, Interval click) {
  const Index reach = kShortOrder / 2;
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

/// One pass over a block, from left to right. Each click is taken out before the next is sought.
class ClickScan {
 public:
  /// `clean` is the last pass's estimate of the sound in `samples`, or they themselves.
  ClickScan(const Waveform& samples, const Waveform& clean, Index longest, double faintest)
      : is_first_(&clean == &samples),
        model_(clean, kShortOrder, kClicks.noise),
        longest_(longest),
        faintest_(faintest),
        errors_(model_.errors(samples)),
        variance_(std::max(robust_variance(is_first_ ? errors_ : model_.errors(clean)),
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
      if (is_click(best, click)) {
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
    for (Index lead = 0; lead < order / 2; lead = 4 * lead + 3) {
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
  [[nodiscard]] bool is_click(const Candidate& candidate, const Waveform& click) const {
    const auto [start, end] = candidate.span;
    const Index order = model_.order();
    const auto length = static_cast<double>(end - start);
    const double explained = candidate.whitened.square().sum();
    const double left = mean_square(errors_, {start, end + order});
    const double variance =
        std::max({variance_, mean_square(errors_, {start - order, start}), left});
    return explained >= (kClicks.least + kClicks.per_sample * length) * variance &&
           explained >= kClicks.contrast * length * left &&
           (is_first_ || explained >= kClicks.surprise * click.square().sum());
  }

  bool is_first_;  ///< the model has learnt the clicks too, and so is not surprised by them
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

}  // namespace

Faults find_clicks(Waveform samples, int rate) {
  Faults faults = unwrap(samples, rate);
  const Interval whole{0, samples.size()};
  const Index longest = std::max(samples_in(kLongestClick, rate), kShortOrder);
  const Index margin = longest + 2 * kShortOrder;
  const Index blocks = ceil_div(whole.size(), std::max(samples_in(kClicks.block, rate), margin));
  if (whole.size() <= 2 * margin) return faults;

  const double faintest = kClicks.faint * samples.abs().maxCoeff();
  std::vector<Intervals> found(blocks);
  parallel_for(blocks, [&](Index block) {
    const Interval own = part_of(whole, block, blocks);
    const Interval range = own.widened(margin).within(whole);
    for (Interval click : clicks_in_block(range.of(samples), longest, faintest)) {
      click = click.shifted(range.start);
      click.end += kShortOrder / 4;  // a tail that is too faint to be found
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

}  // namespace stemfill
