#include "restore/repair/gaps.h"

#include <numbers>
#include <numeric>

#include "core/tunable.h"
#include "restore/repair/interpolation.h"
#include "restore/repair/prediction.h"
#include "stemfill/core/parallel.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {
namespace {

struct GapTuning {
  /// The order of the shortest autoregressive model, in seconds.
  double shortest_order = tunable("repair.gaps.shortest_order", 0.00567, 0.002, 0.012);
  /// Gaps of these lengths, in seconds, each get longer models than the last: see models_for().
  double short_gap = tunable("repair.gaps.short_gap", 0.005, 0.001, 0.015);
  double medium_gap = tunable("repair.gaps.medium_gap", 0.04, 0.016, 0.1);
  double long_gap = tunable("repair.gaps.long_gap", 0.2, 0.1, 0.5);
  /// The sound on each side that a model is fitted to, in orders.
  double context = tunable("repair.gaps.context", 2.8, 1.5, 6);
  /// A model needs this many prediction errors for each coefficient.
  double errors_per_coefficient = tunable("repair.gaps.errors_per_coefficient", 1.5, 1.1, 4);
  /// Gaps that fit within this many seconds share their models.
  double group = tunable("repair.gaps.group", 0.05, 0.01, 0.2);
  /// A fill's weight is its error variance to minus this power.
  double weight_exponent = tunable("repair.gaps.weight_exponent", 2.0, 0.5, 4);
  /// The order, in seconds, of the model that continues a sound into a gap too long to fill.
  double continuation_order = tunable("repair.gaps.continuation_order", 0.045, 0.01, 0.1);

  // Of Ensemble::shrunk_mean().
  /// The weights in E of the variance between the fills, and of their own.
  double between_weight = tunable("repair.gaps.between_weight", 2.0, 0, 6);
  double within_weight = tunable("repair.gaps.within_weight", 0.5, 0, 2);
  /// w and the floor.
  double quieter_side_weight = tunable("repair.gaps.quieter_side_weight", 0.6, 0, 2);
  double error_floor = tunable("repair.gaps.error_floor", 0.1, 0, 0.5);
  /// p. The higher, the less a good fill loses.
  double shrinkage_exponent = tunable("repair.gaps.shrinkage_exponent", 3.0, 1, 6);
  /// In seconds: the span of P and E, that of Q, and that over which w rises from each edge.
  double envelope = tunable("repair.gaps.envelope", 0.02, 0.004, 0.08);
  double side = tunable("repair.gaps.side", 0.005, 0.001, 0.03);
  double ramp = tunable("repair.gaps.ramp", 0.002, 0.0005, 0.01);
};
const GapTuning kGaps;

/// Speech and vibrato need short models, chords and long gaps need long ones. So each gap gets
/// several, each twice as long as the last, and their fills are averaged by their expected errors.
constexpr Index kDoublings = 6;
/// A fill higher than this many times the sound around it is numerically unsound, and is dropped.
constexpr double kHighestFill = 2;
constexpr double kLeastVariance = 1e-30;

/// The models that suit a gap, as doublings of the shortest.
Interval models_for(Index gap, int rate) {
  const double seconds = static_cast<double>(gap) / rate;
  if (seconds < kGaps.short_gap) return {0, 4};
  if (seconds < kGaps.medium_gap) return {0, 5};
  return seconds < kGaps.long_gap ? Interval{1, 5} : Interval{2, kDoublings};
}

Index order_of(Index model, int rate) {
  return std::max<Index>(samples_in(kGaps.shortest_order, rate), 2) << model;
}

/// The mean of `values` within `reach(n)` of each element n.
template <class Reach>
Waveform moving_mean(const Waveform& values, const Reach& reach) {
  Waveform sums = Waveform::Zero(values.size() + 1);
  std::partial_sum(values.begin(), values.end(), sums.begin() + 1);
  return Waveform::NullaryExpr(values.size(), [&](Index n) {
    const Interval near = Interval{n, n + 1}.widened(reach(n)).within({0, values.size()});
    return (sums[near.end] - sums[near.start]) / static_cast<double>(near.size());
  });
}

/// Several fills of one gap, each weighted by an inverse power of its error variance.
class Ensemble {
 public:
  explicit Ensemble(Index size)
      : weights_(Waveform::Zero(size)), sum_(weights_), squares_(weights_), variances_(weights_) {}

  void add(const Waveform& fill, const Waveform& variance) {
    if (!unit_) unit_ = variance.mean();
    const Waveform weight = (kGaps.weight_exponent * (*unit_ / variance).log()).exp();
    weights_ += weight;
    sum_ += weight * fill;
    squares_ += weight * fill.square();
    variances_ += weight * variance;
  }

  [[nodiscard]] Waveform mean() const { return average(sum_); }

  /// The mean m, shrunk toward 0 where it is uncertain: sound in the wrong phase has twice the
  /// error of silence. With P the local power of m, and E the local error variance (a weighted sum
  /// of the variance between the fills and their own),
  ///
  ///   result = m / (1 + r^p),  r = E / P + w (E + floor P) / Q
  ///
  /// Q is `quieter_side`, the lower of the powers beside the gap. A sound that is heard on one side
  /// only may start or stop anywhere in the gap, yet every model continues it, so E misses that
  /// error.
  [[nodiscard]] Waveform shrunk_mean(double quieter_side, int rate) const {
    const Waveform fill = mean();
    const Index reach = samples_in(kGaps.envelope / 2, rate);
    const Waveform power = moving_mean(fill.square(), [=](Index) { return reach; });
    // Both terms of r fall toward the edges, where the fill must meet the sound.
    const auto depth = [&](Index n) { return std::min(n, fill.size() - 1 - n); };
    const Waveform error =
        moving_mean(kGaps.between_weight * (average(squares_) - fill.square()).max(0) +
                        kGaps.within_weight * average(variances_),
                    [&](Index n) { return std::min(reach, depth(n)); });
    return Waveform::NullaryExpr(fill.size(), [&](Index n) {
      if (power[n] <= 0) return 0.0;
      const double inside = std::min(static_cast<double>(depth(n)) / (kGaps.ramp * rate), 1.0);
      const double quiet = std::max(quieter_side, kLeastVariance);
      const double variance = std::max(error[n], 0.0);
      const double risk = variance / power[n] + kGaps.quieter_side_weight * inside *
                                                    (variance + kGaps.error_floor * power[n]) /
                                                    quiet;
      return fill[n] / (1 + std::pow(risk, kGaps.shrinkage_exponent));
    });
  }

 private:
  [[nodiscard]] Waveform average(const Waveform& total) const {
    return (weights_ > 0).select(total / weights_, 0);
  }

  std::optional<double> unit_;  ///< of variance, so that the weights do not depend on the level
  Waveform weights_;
  Waveform sum_;
  Waveform squares_;
  Waveform variances_;
};

Index context_of(Index order) { return std::llround(kGaps.context * static_cast<double>(order)); }

bool supports(const Intervals& segments, Index order) {
  Index errors = 0;
  for (const Interval& segment : segments) errors += std::max<Index>(segment.size() - order, 0);
  return static_cast<double>(errors) >= kGaps.errors_per_coefficient * static_cast<double>(order);
}

/// Fills the gaps of a stretch of sound, outside of which nothing is known.
class GapFiller {
 public:
  GapFiller(const WaveformView& sound, Intervals gaps, int rate)
      : rate_(rate), gaps_(std::move(gaps)), estimate_(sound) {
    for (const Interval& gap : gaps_) {
      ensembles_.emplace_back(gap.size());
      const Interval models = models_for(gap.size(), rate);
      if (groups_.empty() || gap.end - groups_.back().span.start > samples_in(kGaps.group, rate)) {
        groups_.push_back({gap, models});
      }
      groups_.back() = {groups_.back().span.joined(gap), groups_.back().models.joined(models)};
    }
  }

  /// Short models come first: their fills let long ones be fitted across gaps that lie close.
  Waveform run(const Progress& progress) && {
    for (Index turn = 0; turn < kDoublings; ++turn) {
      parallel_for(std::ssize(groups_), [&](Index group) {
        const auto [span, models] = groups_[group];
        if (turn < models.size()) add_model(span, order_of(models.start + turn, rate_), turn == 0);
        progress(turn, kDoublings);
      });
      for (std::size_t n = 0; n < gaps_.size(); ++n) gaps_[n].of(estimate_) = ensembles_[n].mean();
    }
    Waveform result = estimate_;
    for (std::size_t n = 0; n < gaps_.size(); ++n) {
      gaps_[n].of(result) = ensembles_[n].shrunk_mean(quieter_side(gaps_[n]), rate_);
    }
    return result;
  }

 private:
  struct Group {
    Interval span;
    Interval models;
  };

  [[nodiscard]] Interval whole() const { return {0, estimate_.size()}; }

  /// The lower of the powers just before and just after `gap`.
  [[nodiscard]] double quieter_side(Interval gap) const {
    const Index reach = std::max<Index>(samples_in(kGaps.side, rate_), 1);
    const Interval around = gap.widened(reach).within(whole());
    const auto power = [&](Interval side) { return side.of(estimate_).square().mean(); };
    return std::min(power({around.start, gap.start}), power({gap.end, around.end}));
  }

  void add_model(Interval span, Index order, bool is_first) {
    const Index context = context_of(order);
    const Interval window = span.widened(context).within(whole());
    const Intervals known = outside(gaps_, window);
    Index known_count = 0;
    double peak = 0;
    for (const Interval& segment : known) {
      known_count += segment.size();
      peak = std::max(peak, segment.of(estimate_).abs().maxCoeff());
    }
    while (is_first && order > 1 && !supports(known, order)) order /= 2;
    const bool bridges = !supports(known, order);
    if (peak == 0 || !supports({{0, known_count}}, order)) return;
    // A model that was fitted to earlier fills predicts them too well. Akaike's final prediction
    // error corrects that by (N + p) / (N - p), for N samples and order p.
    const double inflation = bridges ? static_cast<double>(known_count + order) /
                                           static_cast<double>(known_count - order)
                                     : 1;

    const Waveform predictor =
        fit_predictor(estimate_, bridges ? Intervals{window} : known, order, span, context);
    // Gaps that the model reaches are solved for together.
    const auto near = overlapping(gaps_, span.widened(std::max(order, order_of(0, rate_))));
    const Interval range = near.front().joined(near.back()).widened(order).within(whole());
    Intervals holes;
    for (const Interval& gap : near) holes.push_back(gap.shifted(-range.start));
    const auto fill = interpolate(predictor, range.of(estimate_) / peak, holes);
    if (!fill) return;

    for (const Interval& gap : overlapping(gaps_, span)) {
      const Interval local = gap.shifted(-range.start);
      if (!(local.of(fill->samples).abs() <= kHighestFill).all()) continue;
      ensembles_[&gap - gaps_.data()].add(
          peak * local.of(fill->samples),
          inflation * peak * peak * local.of(fill->variance).max(kLeastVariance));
    }
  }

  int rate_;
  Intervals gaps_;
  std::vector<Group> groups_;
  Waveform estimate_;
  std::vector<Ensemble> ensembles_;  ///< one for each gap
};

/// How `sound` would go on for up to `room` samples, fading out within half of kLongestRebuilt.
Waveform fading_continuation(const Waveform& sound, Index room, int rate) {
  const Index order = std::min(samples_in(kGaps.continuation_order, rate), sound.size() / 3);
  const Index fade = samples_in(kLongestRebuilt / 2, rate);
  if (order == 0 || fade == 0) return {};
  const Index context = 2 * context_of(order);
  const Interval past{std::max<Index>(sound.size() - context, 0), sound.size()};
  const Waveform predictor = fit_predictor(sound, {past}, order, {past.end, past.end}, context);
  Waveform next = extrapolate(predictor, sound, fade) *
                  Waveform::LinSpaced(fade, 0, std::numbers::pi / 2).cos().square();
  const double ceiling = past.of(sound).abs().maxCoeff();
  if (!next.allFinite()) return {};
  if (const double peak = next.abs().maxCoeff(); peak > ceiling) next *= ceiling / peak;
  return next.head(std::min(room, fade));
}

}  // namespace

void fill_gaps(Waveform& samples, const Intervals& gaps, int rate, const Progress& progress) {
  const Interval whole{0, samples.size()};
  Intervals unbridged;
  for (const Interval& gap : gaps) {
    gap.of(samples).setZero();
    if (gap.start == 0 || gap.end == whole.end || gap.size() > samples_in(kLongestRebuilt, rate)) {
      unbridged.push_back(gap);
    }
  }

  for (const Interval& stretch : outside(unbridged, whole)) {
    Intervals inner;
    for (const Interval& gap : overlapping(gaps, stretch)) {
      inner.push_back(gap.shifted(-stretch.start));
    }
    const Waveform sound = GapFiller(stretch.of(samples), std::move(inner), rate).run(progress);
    stretch.of(samples) = sound;
    for (const Interval& gap : overlapping(unbridged, stretch.widened(1))) {
      if (gap.start == stretch.end) {
        const Waveform next = fading_continuation(sound, gap.size(), rate);
        gap.of(samples).head(next.size()) += next;
      } else {
        const Waveform previous = fading_continuation(sound.reverse(), gap.size(), rate);
        gap.of(samples).tail(previous.size()) += previous.reverse();
      }
    }
  }
}

}  // namespace stemfill
