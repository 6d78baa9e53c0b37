#include "stemfill/restore/repair/gaps.h"

#include <limits>
#include <numbers>

#include "stemfill/core/parallel.h"
#include "stemfill/restore/repair/fault.h"
#include "stemfill/restore/repair/interpolation.h"
#include "stemfill/restore/repair/prediction.h"

namespace stemfill {
namespace {

/// Speech and vibrato need short models, chords and long gaps need long ones. So each gap gets
/// several, each twice as long as the last, and their fills are averaged by their expected errors.
constexpr int kModels = 4;
/// The sound on each side that a model is fitted to, in orders.
constexpr double kContext = 2.8;
/// A model needs this many prediction errors for each coefficient.
constexpr double kErrorsPerCoefficient = 1.5;
/// Gaps that fit within this time share their models.
constexpr double kGroupSeconds = 0.05;
constexpr double kHighestFill = 2;

Index shortest_order(Index gap, int rate) {
  const double seconds = static_cast<double>(gap) / rate;
  const double order = seconds < 0.005 ? 0.0057 : seconds < 0.2 ? 0.0113 : 0.0227;
  return std::max<Index>(samples_in(order, rate), 2);
}

Index context_of(Index order) { return std::llround(kContext * static_cast<double>(order)); }

bool supports(const Intervals& segments, Index order) {
  Index errors = 0;
  for (const Interval& segment : segments) errors += std::max<Index>(segment.size() - order, 0);
  return static_cast<double>(errors) >= kErrorsPerCoefficient * static_cast<double>(order);
}

/// Fills the gaps of a stretch of sound, outside of which nothing is known.
class GapFiller {
 public:
  GapFiller(const WaveformView& sound, Intervals gaps, int rate)
      : rate_(rate),
        gaps_(std::move(gaps)),
        estimate_(sound),
        weighted_(Waveform::Zero(sound.size())),
        weights_(weighted_) {
    for (const Interval& gap : gaps_) {
      if (groups_.empty() ||
          gap.end - groups_.back().span.start > samples_in(kGroupSeconds, rate)) {
        groups_.push_back({gap});
      }
      groups_.back() = {groups_.back().span.joined(gap),
                        std::max(groups_.back().order, shortest_order(gap.size(), rate))};
    }
  }

  /// Short models come first: their fills let long ones be fitted across gaps that lie close.
  Waveform run(const Progress& progress) && {
    for (int model = 0; model < kModels; ++model) {
      parallel_for(std::ssize(groups_), [&](Index group) {
        add_model(groups_[group].span, groups_[group].order << model, model == 0);
        progress(model, kModels);
      });
      for (const Interval& gap : gaps_) {
        gap.of(estimate_) = (gap.of(weights_) > 0).select(gap.of(weighted_) / gap.of(weights_), 0);
      }
    }
    return std::move(estimate_);
  }

 private:
  struct Group {
    Interval span;
    Index order = 0;
  };

  [[nodiscard]] Interval whole() const { return {0, estimate_.size()}; }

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
    // A model that was fitted to earlier fills predicts them too well (Akaike's correction).
    const double optimism = bridges ? static_cast<double>(known_count + order) /
                                          static_cast<double>(known_count - order)
                                    : 1;

    const Waveform predictor =
        fit_predictor(estimate_, bridges ? Intervals{window} : known, order, span, context);
    Intervals holes = holes_near(span, order, std::max(order, shortest_order(0, rate_)));
    const Interval range = holes.front().joined(holes.back()).widened(order);
    for (Interval& hole : holes) hole = hole.shifted(-range.start);
    Waveform excerpt = Waveform::Zero(range.size());
    range.within(whole()).shifted(-range.start).of(excerpt) = range.within(whole()).of(estimate_);
    const auto fill = interpolate(predictor, excerpt / peak, holes);
    if (!fill) return;

    for (const Interval& gap : overlapping(gaps_, span)) {
      const Interval local = gap.shifted(-range.start);
      if (!(local.of(fill->samples).abs() <= kHighestFill).all()) continue;
      constexpr double kLeastVariance = 1e-30;
      const Waveform weight =
          (optimism * peak * peak * local.of(fill->variance).max(kLeastVariance))
              .square()
              .inverse();
      gap.of(weighted_) += weight * peak * local.of(fill->samples);
      gap.of(weights_) += weight;
    }
  }

  /// The gaps within `reach` of `span`, which are solved for with it. What lies beyond an end of
  /// the sound is unknown rather than silent, so it is one more hole.
  [[nodiscard]] Intervals holes_near(Interval span, Index order, Index reach) const {
    const auto near = overlapping(gaps_, span.widened(reach));
    Intervals holes(near.begin(), near.end());
    if (holes.front().start < order) holes.insert(holes.begin(), {-order, 0});
    if (holes.back().end + order > whole().end) holes.push_back({whole().end, whole().end + order});
    return holes;
  }

  int rate_;
  Intervals gaps_;
  std::vector<Group> groups_;
  Waveform estimate_;
  Waveform weighted_;
  Waveform weights_;
};

/// How `sound` would go on for up to `room` samples, fading out within half of kLongestRebuilt.
Waveform fading_continuation(const Waveform& sound, Index room, int rate) {
  constexpr double kOrderSeconds = 0.045;
  const Index order = std::min(samples_in(kOrderSeconds, rate), sound.size() / 3);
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
