#include "restore/repair/ceiling.h"

#include <array>
#include <limits>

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
  /// This many flanks times its width rise into the blur, and the median one is at most this many
  /// times slower in the top band. One that takes fewer samples than `jump` shows no shape, and is
  /// not counted.
  double flanks = tunable("repair.ceiling.flanks", 4000.0, 1000, 12000);
  double slowing = tunable("repair.ceiling.slowing", 1.6, 1.2, 2.5);
  double jump = tunable("repair.ceiling.jump", 1.5, 0, 4);
  /// Its plateaus are no more domed than this, and sag no more. A soft clipper leaves them rising
  /// to their middles.
  double doming = tunable("repair.ceiling.doming", 0.27, 0.05, 0.6);
  double sag = tunable("repair.ceiling.sag", 0.35, 0.1, 0.6);
  /// Resampling alone rounds the corners, which then sag, but it makes this share of the sides
  /// ring.
  double resampled_ringing = tunable("repair.ceiling.resampled_ringing", 0.42, 0.3, 0.7);
  /// A second clipping cuts ringing into domes. Then their sides must ring: this share of them, and
  /// this much more if all are domed.
  double ringing = tunable("repair.ceiling.ringing", 0.48, 0.3, 0.7);
  double domed_ringing = tunable("repair.ceiling.domed_ringing", 0.3, 0, 0.5);
  /// It holds at least this share of the tail that the density's decay implies. A limiter puts
  /// fewer there.
  double blurred_tail = tunable("repair.ceiling.blurred_tail", 0.33, 0, 0.8);
  /// Any rail hides at least this much, and a blur is worth listing if the model expects that. For
  /// clipping, it must also hide this many times its width, times the squared slowing: a fast
  /// limiter bends the flanks, and leaves a wide blur that hides little.
  double overshoot = tunable("repair.ceiling.overshoot", 0.03, 0.01, 0.1);
  double widths = tunable("repair.ceiling.widths", 0.75, 0.3, 2);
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
    if (times[3] - times[0] >= kCeiling.jump)
      slowings.push_back((times[3] - times[2]) / (times[1] - times[0]));
  }
}

/// The shape of the plateaus above `top` whose flanks aim well beyond it. Noise leaves them level,
/// and under a curve they rise to their middles.
struct PlateauShape {
  double doming = 0;   ///< the mean sign of the rise from shoulder to middle
  double ringing = 0;  ///< the share of sides that turn back in their outer third, from the top
  /// The mean depth of the inner samples below the median middle, over their mean distance from it.
  /// It is 0 for noise and ringing, which scatter both ways, and 1 for a curve alone.
  double sag = 0;

  PlateauShape(const std::vector<Waveform>& excerpts, double top) {
    constexpr Index kShortest = 5;
    double unequal = 0;
    std::vector<double> middles;
    std::vector<double> inner;
    const auto add_side = [&](const Waveform& side) {
      const double rise = side[side.size() / 2] - side[std::max<Index>(side.size() / 8, 1)];
      doming += rise > 0 ? 1 : rise < 0 ? -1 : 0;
      unequal += rise != 0 ? 1 : 0;
      const Index turn = std::ranges::is_sorted_until(side) - side.begin() - 1;
      ringing += 3 * turn < side.size() && side[turn] == side.maxCoeff() ? 1 : 0;
      middles.push_back(side[side.size() / 2]);
    };
    for (const Waveform& heights : excerpts) {
      for (Interval run{2, 2}; run.end + 2 <= heights.size(); ++run.end) {
        run.start = run.end;
        while (run.end + 2 < heights.size() && heights[run.end] > top) ++run.end;
        if (run.size() < kShortest) continue;
        // A parabola of length n whose ends have the slope s is s n / 4 high.
        const double slope = std::min(heights[run.start] - heights[run.start - 2],
                                      heights[run.end - 1] - heights[run.end + 1]) /
                             2;
        if (slope * static_cast<double>(run.size()) / 4 <= 2 * (1 - top)) continue;
        add_side(run.of(heights));
        add_side(run.of(heights).reverse());
        std::ranges::copy(run.widened(-1).of(heights), std::back_inserter(inner));
      }
    }
    if (middles.empty()) return;
    doming /= std::max(unequal, 1.0);
    ringing /= static_cast<double>(middles.size());
    const Waveform depths = median_of(middles) - Waveform::Map(inner.data(), std::ssize(inner));
    if ((depths != 0).any()) sag = depths.sum() / depths.abs().sum();
  }
};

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

  // The count in the skin is lowered by twice its standard deviation.
  const double crowd = count_between(excerpts, 1 - kCeiling.skin, 1);
  const double below = count_between(excerpts, 1 - 4 * kCeiling.skin, 1 - kCeiling.skin) / 3 + 1;
  // Held samples over the density just below them are their mean excess, if the tail is
  // exponential.
  const bool is_cut_off =
      crests >= kCeiling.crests && crowd - 2 * std::sqrt(crowd) <= kCeiling.crowding * below &&
      held * kCeiling.skin >= kCeiling.overshoot * crowd &&
      touches / crests < kCeiling.touches + kCeiling.tail * tail_share(excerpts, 1, held);
  return is_cut_off ? Damage::kClipping : Damage::kPossibleClipping;
}

std::optional<Damage> judge_blur(const std::vector<Waveform>& excerpts, const Blur& blur) {
  const double overshoot = overshoot_of(excerpts, blur);
  if (overshoot < kCeiling.overshoot) return std::nullopt;

  const double top = 1 - blur.width - kCeiling.skirt;
  std::vector<Waveform> heights;
  std::vector<double> slowings;
  for (const Waveform& excerpt : excerpts) {
    heights.push_back(blur.heights(excerpt));
    add_slowings(heights.back(), top, 1 - blur.width / 2, slowings);
    add_slowings(heights.back().reverse(), top, 1 - blur.width / 2, slowings);
  }
  if (static_cast<double>(slowings.size()) < kCeiling.flanks * blur.width)
    return Damage::kPossibleClipping;
  const double slowing = median_of(slowings);
  const double held = count_between(heights, top, std::numeric_limits<double>::max());
  const PlateauShape shape(heights, top);
  const bool is_level =
      blur.is_clipped_again
          ? shape.ringing >= kCeiling.ringing + kCeiling.domed_ringing * shape.doming
          : shape.doming <= kCeiling.doming &&
                (shape.sag <= kCeiling.sag || shape.ringing >= kCeiling.resampled_ringing);
  const bool was_cut_off = slowing <= kCeiling.slowing && is_level &&
                           overshoot >= kCeiling.widths * blur.width * slowing * slowing &&
                           tail_share(heights, top, held) >= kCeiling.blurred_tail;
  return was_cut_off ? Damage::kClipping : Damage::kPossibleClipping;
}

}  // namespace stemfill
