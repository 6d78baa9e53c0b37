#include "restore/repair/ceiling.h"

#include <array>
#include <limits>

#include "core/indices.h"
#include "core/quantile.h"
#include "core/random.h"
#include "core/tunable.h"
#include "restore/repair/likelihood.h"

namespace stemfill {
namespace {

// Levels are shares of the ceiling's.
struct CeilingTuning {
  /// The waveform is compared in two bands of this width: one at the top, and one this much lower.
  double band = tunable("repair.ceiling.band", 0.1, 0.04, 0.2);
  double distance = tunable("repair.ceiling.distance", 0.3, 0.15, 0.5);

  /// An exact rail lies above this share of the recording's peak, and this many crests reach it.
  double faint = tunable("repair.ceiling.faint", 0.01, 0, 0.1);
  double crests = tunable("repair.ceiling.crests", 8.0, 2, 30);
  /// Within this of it, the density is at most this many times that in the next three such steps.
  double skin = tunable("repair.ceiling.skin", 0.01, 0.003, 0.03);
  double crowding = tunable("repair.ceiling.crowding", 1.05, 1, 3);
  /// This share of the crests may touch it with a single sample, and this much more if it holds the
  /// whole tail that the density's decay implies.
  double touches = tunable("repair.ceiling.touches", 0.1, 0.02, 0.4);
  double tail = tunable("repair.ceiling.tail", 0.8, 0.1, 1.5);

  /// The top band ends this far below a blur, clear of its skirt.
  double skirt = tunable("repair.ceiling.skirt", 0.02, 0, 0.05);
  /// A blur has this many plateaus times its width: the wider it is, the more it must show.
  double plateaus = tunable("repair.ceiling.plateaus", 2000.0, 0, 8000);
  /// The weights of the measures in softness_of(), a linear discriminant of soft clipping and
  /// limiting against clipping, and the highest sum that is taken for clipping.
  double rise_weight = tunable("repair.ceiling.rise_weight", 10.0, 0, 20);
  double slowing_weight = tunable("repair.ceiling.slowing_weight", 6.0, 0, 10);
  double tail_weight = tunable("repair.ceiling.tail_weight", 1.5, 0, 3);
  double yield_weight = tunable("repair.ceiling.yield_weight", 6.0, 0, 12);
  double skew_weight = tunable("repair.ceiling.skew_weight", 2.5, 0, 5);
  double width_weight = tunable("repair.ceiling.width_weight", 10.0, 0, 30);
  double softness = tunable("repair.ceiling.softness", 4.45, 0, 8);
  /// In a blur that was clipped again, this share of the plateaus' sides must ring.
  double ringing = tunable("repair.ceiling.ringing", 0.8, 0.5, 0.95);
  /// Any rail hides at least this much, and a blur is worth listing if the model expects that.
  double overshoot = tunable("repair.ceiling.overshoot", 0.03, 0.01, 0.1);
  /// The range of the uniform noise that fills a coder's empty band, which would otherwise tell the
  /// model what the clipped samples were.
  double noise = tunable("repair.ceiling.noise", 0.035, 0, 0.1);
};
const CeilingTuning kCeiling;

double median_of(const std::vector<double>& values) {
  return quantile_of(Eigen::ArrayXd::Map(values.data(), std::ssize(values)), 0.5);
}

/// The samples above `low` and below `high`.
double count_between(const std::vector<Waveform>& excerpts, double low, double high) {
  Index count = 0;
  for (const Waveform& excerpt : excerpts) count += (excerpt > low && excerpt < high).count();
  return static_cast<double>(count);
}

/// The quantiser's step near the ceiling: the least change from one sample to the next above 1/2.
double quantum_of(const std::vector<Waveform>& excerpts) {
  double step = kCeiling.band;
  for (const Waveform& excerpt : excerpts) {
    for (Index n = 1; n < excerpt.size(); ++n) {
      if (excerpt[n] > 0.5 && excerpt[n] != excerpt[n - 1])
        step = std::min(step, std::abs(excerpt[n] - excerpt[n - 1]));
    }
  }
  return step;
}

/// The share that `count` samples are of those that would lie above `top`. A density
/// h exp(-lambda (x - top)) has the tail h / lambda.
double tail_share(const std::vector<Waveform>& excerpts, double top, double count) {
  const auto density_below = [&](double level) {
    return (count_between(excerpts, level - kCeiling.band, level) + 1) / kCeiling.band;
  };
  const double density = density_below(top);
  const double decay =
      std::log(density_below(top - kCeiling.distance) / density) / kCeiling.distance;
  return std::max(count * decay / density, 0.0);
}

/// For each flank on which `heights` rises to `summit`: its time in the band below `top`, over its
/// time in the lower band.
void add_slowings(const Waveform& heights, double top, double summit,
                  std::vector<double>& slowings) {
  const double lower = top - kCeiling.distance;
  const std::array levels{lower - kCeiling.band, lower, top - kCeiling.band, top};
  std::array<double, 4> times{};  // of the last rise through each level
  bool is_from_below = false;
  for (Index n = 1; n < heights.size(); ++n) {
    const double last = heights[n - 1];
    if (heights[n] <= levels[0]) continue;
    is_from_below |= last <= levels[0];
    for (std::size_t k = 0; k < levels.size(); ++k) {
      if (last <= levels[k] && levels[k] < heights[n])
        times[k] = static_cast<double>(n) + (levels[k] - last) / (heights[n] - last);
    }
    if (!is_from_below || heights[n] <= summit) continue;
    is_from_below = false;
    slowings.push_back((times[3] - times[2]) / (times[1] - times[0]));
  }
}

/// A run of samples above a level.
struct Plateau {
  Waveform heights;
  /// How far its flanks aim beyond that level, in units of the level's depth below 1.
  double drive = 0;
};

/// Those above `top` whose flanks aim beyond 1.
std::vector<Plateau> plateaus_above(const std::vector<Waveform>& excerpts, double top) {
  std::vector<Plateau> plateaus;
  for (const Waveform& heights : excerpts) {
    for (Interval run{2, 2}; run.end + 2 <= heights.size(); ++run.end) {
      run.start = run.end;
      while (run.end + 2 < heights.size() && heights[run.end] > top) ++run.end;
      if (run.size() < 3) continue;
      // A parabola of length n whose ends have the slope s is s n / 4 high.
      const double slope = (heights[run.start] - heights[run.start - 2] + heights[run.end - 1] -
                            heights[run.end + 1]) /
                           4;
      const double drive = slope * static_cast<double>(run.size()) / 4 / (1 - top);
      if (drive > 1) plateaus.push_back({run.of(heights), drive});
    }
  }
  return plateaus;
}

/// Spearman's correlation of the drives of `plateaus` with the heights of their middles. A rail is
/// as high under any drive, while a curve or a limiter yields.
double yield_of(const std::vector<Plateau>& plateaus) {
  const Index count = std::ssize(plateaus);
  const Waveform ranks = Waveform::LinSpaced(count, -1, 1);
  const auto ranked = [&](const auto& measure) {
    const Waveform values =
        Waveform::NullaryExpr(count, [&](Index n) { return measure(plateaus[n]); });
    Waveform own(count);
    for (Index rank = 0; const Index n : sorting_indices(values)) own[n] = ranks[rank++];
    return own;
  };
  const Waveform drives = ranked([](const Plateau& each) { return each.drive; });
  const Waveform middles =
      ranked([](const Plateau& each) { return each.heights[each.heights.size() / 2]; });
  return (drives * middles).sum() / ranks.square().sum();
}

/// The share of the sides of `plateaus` that reach the top within their outer third and turn back.
double ringing_of(const std::vector<Plateau>& plateaus) {
  const auto rings = [](const Waveform& side) {
    const Index turn = std::ranges::is_sorted_until(side) - side.begin() - 1;
    return 3 * turn < side.size() && side[turn] == side.maxCoeff() ? 1.0 : 0.0;
  };
  double sum = 0;
  double sides = 0;
  for (const auto& [heights, drive] : plateaus) {
    if (heights.size() < 5 || drive <= 2) continue;
    sum += rings(heights) + rings(heights.reverse());
    sides += 2;
  }
  return sum / std::max(sides, 1.0);
}

/// The evidence that a curve or a limiter made the blur of this `width`, with its `plateaus` above
/// `top`. Measures that few samples make uncertain are raised by a few standard deviations.
double softness_of(const std::vector<Waveform>& heights, const std::vector<Plateau>& plateaus,
                   double top, double width) {
  std::vector<double> slowings;
  for (const Waveform& each : heights) {
    add_slowings(each, top, 1 - width / 2, slowings);
    add_slowings(each.reverse(), top, 1 - width / 2, slowings);
  }
  if (slowings.empty() || plateaus.size() < 2) return std::numeric_limits<double>::infinity();
  const auto count = [&](double low, double high) { return count_between(heights, low, high) + 1; };

  // Samples gather below the top of a curve, and noise scatters those of a rail both ways.
  const double upper = count(top - kCeiling.band / 2, top);
  const double lower = count(top - kCeiling.band, top - kCeiling.band / 2);
  const double rise = std::log(upper / lower) + 3 * std::sqrt(1 / upper + 1 / lower);
  // With far more above the band than below it, it has missed the peak, as among coarse steps.
  constexpr double kRailSkew = -0.4;
  const double skew =
      kRailSkew +
      std::abs(std::log(count(1 - width, 1 - width / 2) / count(1 + width / 2, 1 + width)) -
               kRailSkew);
  const double yield = yield_of(plateaus) + 2 / std::sqrt(plateaus.size());
  // A limiter puts less than the whole tail there. More than most of it says nothing more.
  const double tail = std::clamp(
      tail_share(heights, top, count(top, std::numeric_limits<double>::max())), 0.05, 0.6);
  // Any one measure can be extreme by chance, so none lowers the sum by more than 1.
  const Eigen::Array4d terms(kCeiling.rise_weight * rise, kCeiling.skew_weight * skew,
                             kCeiling.yield_weight * yield,
                             kCeiling.slowing_weight * std::log(median_of(slowings)));
  return terms.max(-1).sum() - kCeiling.tail_weight * std::log(tail) +
         kCeiling.width_weight * width;
}

/// How much further out the model expects the samples in `blur`, if they are unknown.
double overshoot_of(const std::vector<Waveform>& excerpts, const Blur& blur) {
  constexpr Index kEnough = 4000;  // samples in the blur
  Random random(0);
  double sum = 0;
  Index count = 0;
  for (const Waveform& excerpt : excerpts) {
    const Waveform heights = blur.heights(excerpt);
    std::vector<Index> places;
    for (Index n = kShortOrder; n + kShortOrder < excerpt.size(); ++n) {
      if (heights[n] > 1 - blur.width) places.push_back(n);
    }
    if (places.empty()) continue;
    const Waveform noise = Waveform::NullaryExpr(
        excerpt.size(), [&] { return kCeiling.noise * (random.uniform() - 0.5); });
    const Waveform signs = excerpt(places).sign();
    // The first model has learnt the flat tops. The second is fitted to the first's crests.
    Waveform lifts = Waveform::Zero(signs.size());
    for (int turn = 0; turn < 2; ++turn) {
      Waveform sound = excerpt + noise;
      sound(places) += signs * lifts.max(0);
      const Autoregression model(sound, kShortOrder);
      const Waveform gradient =
          model.gradient(model.errors(excerpt), {0, excerpt.size() - kShortOrder});
      const Suspects suspects(model, places);
      lifts = -signs * suspects.excess(suspects.whitened(gradient(places)));
    }
    sum += lifts.sum();
    count += lifts.size();
    if (count > kEnough) break;
  }
  return sum / static_cast<double>(std::max<Index>(count, 1));
}

}  // namespace

std::optional<Damage> judge_rail(const std::vector<Waveform>& excerpts, double height) {
  if (height < kCeiling.faint) return std::nullopt;
  double held = 0;
  double touches = 0;
  double crests = 0;
  for (const Waveform& excerpt : excerpts) {
    for (Index n = 0; n < excerpt.size(); ++n) {
      if (excerpt[n] < 1) continue;
      const Index start = n;
      while (n < excerpt.size() && excerpt[n] == 1) ++n;
      held += static_cast<double>(n - start);
      touches += n - start == 1 ? 1 : 0;
      ++crests;
    }
  }

  // The skin holds a whole number of a quantiser's levels, and its count is lowered by twice its
  // standard deviation.
  const double step = quantum_of(excerpts);
  const double skin = 1.001 * step * std::ceil(kCeiling.skin / step);
  const double crowd = count_between(excerpts, 1 - skin, 1);
  const double below = count_between(excerpts, 1 - 4 * skin, 1 - skin) / 3 + 1;
  // Held samples over the density just below them are their mean excess, if the tail is
  // exponential.
  const bool is_cut_off =
      crests >= kCeiling.crests && crowd - 2 * std::sqrt(crowd) <= kCeiling.crowding * below &&
      held * skin >= kCeiling.overshoot * crowd &&
      touches / crests < kCeiling.touches + kCeiling.tail * tail_share(excerpts, 1, held);
  return is_cut_off ? Damage::kClipping : Damage::kPossibleClipping;
}

std::optional<Damage> judge_blur(const std::vector<Waveform>& excerpts, const Blur& blur) {
  if (overshoot_of(excerpts, blur) < kCeiling.overshoot) return std::nullopt;
  const double top = 1 - blur.width - kCeiling.skirt;
  std::vector<Waveform> heights;
  for (const Waveform& excerpt : excerpts) heights.push_back(blur.heights(excerpt));
  const std::vector<Plateau> plateaus = plateaus_above(heights, top);
  if (static_cast<double>(plateaus.size()) < kCeiling.plateaus * blur.width)
    return Damage::kPossibleClipping;
  // A second clipping leaves nothing beyond the rail to compare with.
  const bool was_cut_off =
      blur.is_clipped_again ? ringing_of(plateaus) >= kCeiling.ringing
                            : softness_of(heights, plateaus, top, blur.width) <= kCeiling.softness;
  return was_cut_off ? Damage::kClipping : Damage::kPossibleClipping;
}

}  // namespace stemfill
