#include "restore/repair/wraps.h"

#include <array>
#include <limits>

#include "core/tunable.h"
#include "restore/repair/likelihood.h"
#include "restore/repair/measures.h"

namespace stemfill {
namespace {

struct WrapTuning {
  /// Moving the samples back lowers the model's squared errors around them by this factor.
  double relief = tunable("repair.wraps.relief", 4.0, 1.5, 30);
};
const WrapTuning kWraps;

/// In seconds: half a period of the deepest tone.
constexpr double kLongestCrest = 0.025;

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

}  // namespace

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
    if (near.size() <= 2 * kShortOrder || !falls({near.start, span.start}) ||
        !falls({span.end, near.end}))
      continue;
    const Autoregression model(near.of(unwrapped), kShortOrder);
    const Interval reached =
        Interval{span.start, span.end + model.order()}.within(near).shifted(-near.start);
    if (mean_square(model.errors(near.of(unwrapped)), reached) <
        mean_square(model.errors(near.of(samples)), reached) / kWraps.relief) {
      wraps.push_back({.kind = Damage::kClick, .span = span, .wrap = wrap_of(span)});
    }
  }
  for (const Fault& fault : wraps) fault.span.of(samples) += fault.wrap;
  return wraps;
}

}  // namespace stemfill
