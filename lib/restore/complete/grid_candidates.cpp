#include "restore/complete/grid_candidates.h"

#include <algorithm>
#include <array>

#include "restore/complete/periodicity.h"
#include "spectral/fft.h"

namespace stemfill {
namespace {

struct HopGuess {
  int rate;
  Index hop;
  Index roundness;  // the spacing of such numbers
};

// People choose round numbers, of samples or of milliseconds: the roundest within the tolerance.
HopGuess round_hop(double hop, double tolerance, int rate) {
  std::vector<Index> spacings{rate / 100, 1000, 500, 250, 100, 50, 25, 10, 5};
  for (Index power = 2; power <= kLargestSizeToSearch; power *= 2) spacings.push_back(power);
  HopGuess best{rate, std::lround(hop), 1};
  for (const Index spacing : spacings) {
    if (spacing <= best.roundness) continue;
    const Index nearest = spacing * std::lround(hop / static_cast<double>(spacing));
    if (std::abs(static_cast<double>(nearest) - hop) <= tolerance) best = {rate, nearest, spacing};
  }
  return best;
}

// Rates come in three families, whose members differ by factors of 2, and a grid at one member is a
// grid at the others. These are the members of the other families that are near `rate`.
std::vector<int> other_rates(int rate) {
  std::vector<int> rates;
  for (int other : {11025, 6000, 4000}) {
    while (3 * other < 2 * rate) other *= 2;
    if (other != rate) rates.push_back(other);
  }
  return rates;
}

std::vector<HopGuess> guess_hops(const FramePeriod& period, int rate,
                                 const std::vector<int>& others) {
  constexpr double kLeastSurprise = 8;
  std::vector guesses{round_hop(period.hop, period.tolerance, rate)};
  for (const int other : others) {
    const double ratio = static_cast<double>(other) / rate;
    const HopGuess guess = round_hop(ratio * period.hop, ratio * period.tolerance, other);
    if (guess.hop * rate % other != 0 &&
        static_cast<double>(guess.roundness) > kLeastSurprise * std::max(period.tolerance, 1.0)) {
      guesses.push_back(guess);
    }
  }
  std::ranges::stable_sort(guesses, std::greater(), &HopGuess::roundness);
  return guesses;
}

// Windows of a whole number of hops, and of a power of two.
std::vector<StftSettings> plain_grids(Index hop) {
  std::vector<StftSettings> grids;
  for (const Index frames : {2, 3, 4, 8}) grids.push_back({.size = frames * hop, .hop = hop});
  for (const Index frames : {2, 4})
    grids.push_back({.size = frames * hop, .hop = hop, .padding = frames * hop});
  for (Index size = power_of_two_from(4 * hop / 3); size < 10 * hop; size *= 2) {
    grids.push_back({.size = size, .hop = hop});
  }
  return grids;
}

std::vector<Index> powers_of_two() {
  std::vector<Index> sizes;
  for (Index size = kSmallestSizeToSearch; size <= kLargestSizeToSearch; size *= 2)
    sizes.push_back(size);
  return sizes;
}

// Round numbers of samples or of milliseconds.
std::vector<Index> round_sizes(int rate) {
  std::vector<Index> sizes{400,  500,  600,  768,  800,  882,  1000, 1200,
                           1500, 1536, 1764, 2000, 3000, 3072, 4000};
  for (const Index milliseconds : {20, 25, 30, 32, 40, 50, 60, 64, 80, 100})
    sizes.push_back(milliseconds * rate / 1000);
  return sizes;
}

// Each size at so many frames to a window, and with an FFT so many times as long.
std::vector<StftSettings> grids_of(const std::vector<Index>& sizes,
                                   std::initializer_list<Index> frames, Index fft_factor = 1) {
  std::vector<StftSettings> grids;
  for (const Index size : sizes) {
    for (const Index count : frames)
      grids.push_back({.size = size, .hop = size / count, .padding = (fft_factor - 1) * size});
  }
  return grids;
}

std::vector<StftSettings> padded_to_powers_of_two(std::vector<StftSettings> grids) {
  for (StftSettings& grid : grids) grid.padding = power_of_two_from(grid.size) - grid.size;
  return grids;
}

// As for speech: a hop of 10 ms, and a window of up to eight hops, padded to a power of two or not.
std::vector<StftSettings> speech_grids(const std::vector<Index>& sizes, int rate) {
  std::vector<StftSettings> grids;
  for (const Index size : sizes) {
    const Index hop = rate / 100;
    if (size < 3 * hop / 2 || size > 8 * hop) continue;
    for (const Index fft_size : {size, power_of_two_from(size)})
      grids.push_back({.size = size, .hop = hop, .padding = fft_size - size});
  }
  return grids;
}

// Sizes from `from` to `to` times that of `grid`, each so many times the last, at these hops.
std::vector<StftSettings> sizes_around(const StftSettings& grid, double from, double to,
                                       double ratio, std::initializer_list<Index> hops) {
  std::vector<StftSettings> grids;
  const auto times = [](Index size, double factor) {
    return std::lround(factor * static_cast<double>(size));
  };
  for (Index size = times(grid.size, from) - 1; size <= times(grid.size, to) + 1;
       size = std::max(times(size, ratio), size + 1)) {
    for (const Index hop : hops) grids.push_back({.size = size, .hop = hop});
  }
  return grids;
}

// Keeps the best match of the grids that it is given, until one is settled.
class Contender {
 public:
  Contender(const std::function<StemExcerpt(int)>& excerpt_at, const RateMatch& so_far,
            const Progress& progress)
      : excerpt_at_(excerpt_at),
        own_(excerpt_at(so_far.rate)),
        rate_(so_far.rate),
        best_(so_far),
        progress_(progress) {}

  [[nodiscard]] const StemExcerpt& own() const { return own_; }
  [[nodiscard]] const RateMatch& best() const { return best_; }

  // Masks count as found only with a misfit below `most_misfit`. Returns the best of these grids.
  StftMatch attempt(int rate, const StftOptions& known, const std::vector<StftSettings>& grids,
                    double most_misfit = 0) {
    if (best_.match.is_settled()) return {};
    StftMatch match =
        match_grids(rate == rate_ ? own_ : excerpt_at_(rate), known, grids, progress_);
    match.is_binary = match.is_binary && match.misfit < most_misfit;
    if (match.beats(best_.match)) best_ = {match, rate, most_misfit};
    return match;
  }

 private:
  const std::function<StemExcerpt(int)>& excerpt_at_;
  StemExcerpt own_;
  int rate_;
  RateMatch best_;
  const Progress& progress_;
};

// So many grids can be tried only where most people have their frames: from the first sample on.
void try_conventions(Contender& search, int rate, const StftOptions& known,
                     const std::vector<int>& others) {
  StftOptions untrimmed = known;
  untrimmed.offset = known.offset.value_or(0);
  const std::vector<Index> powers = known.size ? std::vector{*known.size} : powers_of_two();
  const std::vector<Index> round = known.size ? std::vector<Index>() : round_sizes(rate);
  std::vector<Index> all = powers;
  all.insert(all.end(), round.begin(), round.end());
  search.attempt(rate, untrimmed, grids_of(round, {2, 4}));
  // Held notes and coded stems show a dense grid only under the very window that cut them.
  for (const Window window : {Window::kHann, Window::kHamming}) {
    StftOptions exact = untrimmed;
    exact.window = known.window.value_or(window);
    search.attempt(rate, exact, grids_of(powers, {4}));
    if (known.window) break;
  }
  if (known.size && known.hop) return;
  for (const int other : others) search.attempt(other, untrimmed, grids_of(powers, {2, 4}));
  search.attempt(rate, known, grids_of(powers, {8}));
  search.attempt(rate, untrimmed, grids_of(all, {3}));
  search.attempt(rate, untrimmed, speech_grids(all, rate));
  search.attempt(rate, untrimmed, padded_to_powers_of_two(grids_of(round, {2, 4})));
  search.attempt(rate, untrimmed, grids_of(all, {2}, 2));
  search.attempt(rate, untrimmed, grids_of(powers, {4}, 2));
}

// A grid with the right hop shows a rise even if its size is wrong, and gives the offset. Then
// sizes are tried in steps so small that one has its lower bins in the right places, and last every
// size around that one.
void try_period(Contender& search, const FramePeriod& period, int rate, const StftOptions& known,
                const std::vector<int>& others, bool& has_scanned) {
  // A steady tone has a period too, and on a grid of that period it can pass for noisy masks.
  constexpr double kBeyondChance = -20;
  constexpr double kTellingRise = 4;
  constexpr Index kLargestToScan = 4200;
  constexpr double kSizeStep = 1.006;
  StftMatch near;
  for (const HopGuess& guess : guess_hops(period, rate, others)) {
    const StftMatch match =
        search.attempt(guess.rate, known, plain_grids(guess.hop), kBeyondChance);
    if (guess.rate == rate) near = match;
  }
  if (near.rise < kTellingRise || search.best().match.is_binary || known.size ||
      near.settings.size > kLargestToScan || std::exchange(has_scanned, true))
    return;
  StftOptions aligned = known;
  aligned.offset = near.settings.offset;
  const Index hop = near.settings.hop;
  const StftSettings closer =
      search
          .attempt(rate, aligned, sizes_around(near.settings, 0.65, 1.6, kSizeStep, {hop}),
                   kBeyondChance)
          .settings;
  if (closer.hop != hop) return;
  search.attempt(rate, known,
                 sizes_around(closer, 1 / kSizeStep, kSizeStep, 1, {hop, std::lround(period.hop)}),
                 kBeyondChance);
}

}  // namespace

// Sparse grids come first, as they cost least and leave least room for error.
StftMatch match_usual_grids(const StemExcerpt& excerpt, const StftOptions& known,
                            const Progress& progress) {
  const std::vector<Index> sizes = known.size ? std::vector{*known.size} : powers_of_two();
  const StftMatch sparse = match_grids(excerpt, known, grids_of(sizes, {2}), progress);
  // Half of a dense grid's frames can pass for noisy masks.
  if ((sparse.is_settled() && sparse.misfit < -20) || known.hop) return sparse;
  const StftMatch dense = match_grids(excerpt, known, grids_of(sizes, {4}), progress);
  return dense.beats(sparse) ? dense : sparse;
}

RateMatch match_unusual_grids(const std::function<StemExcerpt(int)>& excerpt_at, int rate,
                              const StftOptions& known, const StftMatch& so_far,
                              const Progress& progress) {
  const std::vector<int> others = known.size || known.hop ? std::vector<int>() : other_rates(rate);
  Contender search(excerpt_at, {so_far, rate}, progress);
  try_conventions(search, rate, known, others);
  if (search.best().match.is_settled() || (known.size && known.hop)) return search.best();
  bool has_scanned = false;  // the scan of sizes is too slow to repeat
  for (const FramePeriod& period : find_frame_periods(search.own())) {
    try_period(search, period, rate, known, others, has_scanned);
  }
  return search.best();
}

}  // namespace stemfill
