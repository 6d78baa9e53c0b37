#include "restore/repair/ceiling.h"

#include <array>

#include "core/random.h"
#include "core/tunable.h"
#include "restore/repair/likelihood.h"

namespace stemfill {
namespace {

struct CeilingTuning {
  /// The density in the last 1% below an exact rail is at most this many times that just below.
  double crowding = tunable("repair.ceiling.crowding", 1.3, 1, 3);
  /// The rail holds this share of the tail that the density's fall implies,
  double tail = tunable("repair.ceiling.tail", 0.4, 0.1, 1);
  /// or, as in a steady tone, at most this share of the crests touch it with a single sample.
  double touches = tunable("repair.ceiling.touches", 0.25, 0.05, 0.6);
  /// A rail lies above this share of the recording's peak.
  double faint = tunable("repair.ceiling.faint", 0.01, 0, 0.1);
  /// This many crests reach a rail that is blurred or is not the recording's peak.
  Index fewest_crests = tunable("repair.ceiling.fewest_crests", Index{8}, 2, 30);

  /// Their flanks are at most this many times slower just below a blur than lower down.
  double slowing = tunable("repair.ceiling.slowing", 1.7, 1.2, 2.5);
  /// A flank that rises in fewer samples than this shows no shape, and is not counted.
  double jump = tunable("repair.ceiling.jump", 1.5, 0, 4);
  /// The blur holds at most this many times the samples from 1/2 to 3/4 of its level.
  double fullest = tunable("repair.ceiling.fullest", 5.0, 1, 20);
  /// The model expects its samples to lie higher by this share of its width, and of its level.
  double overshoot = tunable("repair.ceiling.overshoot", 0.8, 0.3, 2);
  double least_overshoot = tunable("repair.ceiling.least_overshoot", 0.03, 0, 0.1);
};
const CeilingTuning kCeiling;

/// The samples above `low` and below `high`.
double count_between(const std::vector<Waveform>& excerpts, double low, double high) {
  Index count = 0;
  for (const Waveform& excerpt : excerpts) count += (excerpt > low && excerpt < high).count();
  return static_cast<double>(count);
}

/// For each flank on which `heights` rises into `blur`: the time that it takes per level just
/// below, over that about half way up.
void add_slowings(const Waveform& heights, const Blur& blur, std::vector<double>& slowings) {
  const double top = 0.98 - blur.width;
  const std::array levels{top - 0.45, top - 0.3, top - 0.08, top};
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
    if (!is_from_below || heights[n] <= 1 - blur.width / 2) continue;
    is_from_below = false;
    const auto pace = [&](int k) {
      return (times[k + 1] - times[k]) / (levels[k + 1] - levels[k]);
    };
    if (times[3] - times[0] >= kCeiling.jump) slowings.push_back(pace(2) / pace(0));
  }
}

/// How much further out the model expects the samples in `blur`, if they are unknown.
double overshoot_of(const std::vector<Waveform>& excerpts, const Blur& blur) {
  constexpr Index kEnough = 4000;  // samples in the blur
  // A coder's empty band would tell the model what the clipped samples were. Noise fills it.
  constexpr double kNoise = 0.035;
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
    const Waveform noise =
        Waveform::NullaryExpr(excerpt.size(), [&] { return kNoise * (random.uniform() - 0.5); });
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

bool is_cut_off(const std::vector<Waveform>& excerpts, double height) {
  double held = 0;
  double touches = 0;
  Index crests = 0;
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
  if (height < kCeiling.faint || (height < 1 && crests < kCeiling.fewest_crests)) return false;

  // Counts near the rail are lowered by their standard deviation, or twice that.
  const double crowd = count_between(excerpts, 0.99, 1);
  const double below = count_between(excerpts, 0.96, 0.99) / 3 + 1;
  if (crowd - 2 * std::sqrt(crowd) > kCeiling.crowding * below) return false;
  // A density h exp(-lambda (x - 1)) has the tail h / lambda above 1.
  const double near = count_between(excerpts, 0.95, 1);
  const double density = std::max(near - std::sqrt(near), 0.5) / 0.05;
  const double decay = std::log((count_between(excerpts, 0.7, 0.9) + 1) / 0.2 / density) / 0.175;
  return held * decay > kCeiling.tail * density ||
         touches < kCeiling.touches * static_cast<double>(crests);
}

bool was_cut_off(const std::vector<Waveform>& excerpts, const Blur& blur) {
  std::vector<Waveform> heights;
  std::vector<double> slowings;
  for (const Waveform& excerpt : excerpts) {
    heights.push_back(blur.heights(excerpt));
    add_slowings(heights.back(), blur, slowings);
    add_slowings(heights.back().reverse(), blur, slowings);
  }
  const auto bent =
      std::ranges::count_if(slowings, [](double ratio) { return ratio > kCeiling.slowing; });
  return std::ssize(slowings) >= 2 * std::max(kCeiling.fewest_crests, bent) &&
         count_between(heights, 1 - blur.width / 2, 2) <
             kCeiling.fullest * count_between(heights, 0.5, 0.75) &&
         overshoot_of(excerpts, blur) >
             std::max(kCeiling.least_overshoot, kCeiling.overshoot * blur.width);
}

}  // namespace stemfill
