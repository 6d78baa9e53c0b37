#include "restore/complete/identification.h"

#include <Eigen/Cholesky>

#include "restore/complete/grid_candidates.h"
#include "restore/complete/mask_recovery.h"
#include "restore/complete/placement_search.h"

namespace stemfill {
namespace {

// A stem and the rest of its mixture, each through the mask that is read back from the stem.
struct Resynthesis {
  Resynthesis(const StemExcerpt& whole, const StftSettings& grid) {
    const StemExcerpt excerpt = whole.most_contested(2 * kWindowsToSearch * grid.size);
    const Stft stft(excerpt.local(grid), excerpt.stem.size());
    const Grid mask =
        (recover_mask(stft, stft.forward(excerpt.mixture), excerpt.stem, recovery_steps(grid))
             .gains > 0.5F)
            .cast<float>();
    const Interval inside =
        Interval{0, stft.length()}.widened(-std::min(2 * grid.size, stft.length() / 3));
    const auto masked = [&](const Signal& signal) -> Eigen::VectorXd {
      const Signal sum = stft.weigh(signal, mask) / stft.coverage();
      return inside.of(sum).cast<double>();
    };
    stem = inside.of(excerpt.stem).cast<double>();
    mixture = inside.of(excerpt.mixture).cast<double>();
    masked_stem = masked(excerpt.stem);
    masked_mixture = masked(excerpt.mixture);
  }

  // With P the masking, s = P(s + r), so s - Ps and Pr are one signal. Their ratio is the stem's
  // gain over the rest.
  [[nodiscard]] double gain() const {
    const double ratio = (stem - masked_stem).norm() / (masked_mixture - masked_stem).norm();
    return std::isnormal(ratio) ? std::clamp(ratio, 0.1, 10.0) : 1;
  }

  // The least-squares fit of s = low x + (high - low) Px.
  [[nodiscard]] MaskLevels levels() const {
    Eigen::MatrixX2d parts(stem.size(), 2);
    parts << mixture - masked_mixture, masked_mixture;
    const Eigen::Vector2d fit = (parts.transpose() * parts).ldlt().solve(parts.transpose() * stem);
    return fit[1] - fit[0] > 0.5 ? MaskLevels{fit[0], fit[1]} : MaskLevels();
  }

  Eigen::VectorXd stem;
  Eigen::VectorXd mixture;
  Eigen::VectorXd masked_stem;
  Eigen::VectorXd masked_mixture;
};

// One guess at how the stems were handled, looked at where they are most contested.
struct Hypothesis {
  const CompleteInputs* inputs;
  AudioShape shape;
  Contest contest;
  Placements placements;
  std::vector<MaskLevels> levels{};
  RateMatch found{};

  [[nodiscard]] StemBlock block_at(int rate) const {
    StemViews views;
    StemBlock block(views.resampled(views.placed(*inputs, placements, shape.length), rate),
                    {contest.span.start * rate / shape.rate, contest.span.end * rate / shape.rate});
    block.remove_levels(levels);
    return block;
  }
  [[nodiscard]] StemExcerpt excerpt_at(int rate) const {
    return block_at(rate).excerpt(contest.stem, contest.channel);
  }
  [[nodiscard]] bool has_levels() const {
    return std::ranges::count(levels, MaskLevels()) < std::ssize(levels);
  }

  void guess_levels() {
    const StemBlock block = block_at(shape.rate);
    for (std::size_t n = 0; n + 1 < block.stems.size(); ++n) {
      levels.push_back(find_mask_levels(block.stems[n].col(contest.channel),
                                        block.mixture.col(contest.channel)));
    }
  }

  // Without a mixture: the gain at which each stem comes nearest to a masked one, to within 3 dB.
  void guess_gains() {
    constexpr double kNearer = 0.7;  // dB
    constexpr std::size_t kMostStems = 8;
    for (std::size_t n = 1; n < std::min(placements.size(), kMostStems); ++n) {
      const StemExcerpt given =
          block_at(shape.rate).excerpt(static_cast<Index>(n), contest.channel);
      const auto misfit_at = [&](float decibels) {
        const Signal stem = given.stem / std::pow(10.0F, decibels / 20);
        return nearest_misfit({stem, given.mixture - given.stem + stem, given.start});
      };
      float best = 0;
      double least = misfit_at(0) - kNearer;
      for (const float decibels : {6.0F, -6.0F, 12.0F, -12.0F, 18.0F, -18.0F, 26.0F, -26.0F}) {
        if (const double misfit = misfit_at(decibels); misfit < least)
          std::tie(least, best) = std::pair(misfit, decibels);
      }
      placements[n].gain *= std::pow(10.0, best / 20);
    }
  }

  // Alternates between reading the masks back and fitting to them what was only guessed: the stems'
  // gains, or the masks' levels.
  void refit(bool fits_gains) {
    constexpr int kRounds = 4;
    levels.resize(block_at(found.rate).stems.size() - 1);
    const auto count =
        static_cast<Index>(fits_gains && placements.size() > 2 ? placements.size() : levels.size());
    for (int round = 0; round < kRounds; ++round) {
      for (Index n = 0; n < count; ++n) {
        const Resynthesis fit(block_at(found.rate).excerpt(n, contest.channel),
                              found.match.settings);
        if (fits_gains) {
          placements[n].gain *= fit.gain();
          continue;
        }
        const auto [low, high] = fit.levels();
        levels[n] = {std::lerp(levels[n].low, levels[n].high, low),
                     std::lerp(levels[n].low, levels[n].high, high)};
      }
    }
    const double first = fits_gains ? placements.front().gain : 1;
    for (Placement& placement : placements) placement.gain /= first;
  }

  // Keeps a refit if the masks then fit clearly better.
  void polish(const StftOptions& known) {
    constexpr double kClearlyBetter = 3;
    constexpr double kLeastRise = 1.5;
    for (const bool fits_gains : {true, false}) {
      if ((found.match.is_exact() && !has_levels()) || found.match.rise < kLeastRise) return;
      if (fits_gains && (inputs->mixture != nullptr || has_levels())) continue;
      Hypothesis refitted = *this;
      refitted.refit(fits_gains);
      refitted.found.match =
          match_grids(refitted.excerpt_at(found.rate), known, {found.match.settings});
      if (refitted.found.match.misfit < found.match.misfit - (has_levels() ? 0 : kClearlyBetter))
        *this = refitted;
    }
  }

  void search_usual(const StftOptions& known, const Progress& progress) {
    found = {match_usual_grids(excerpt_at(shape.rate), known, progress), shape.rate};
    polish(known);
  }

  void search_unusual(const StftOptions& known, const Progress& progress) {
    const StftSettings usual = found.match.settings;
    found = match_unusual_grids([&](int rate) { return excerpt_at(rate); }, shape.rate, known,
                                found.match, progress);
    if (found.match.settings != usual) polish(known);
  }
};

std::vector<Contest> contests_of(const CompleteInputs& inputs, const AudioShape& shape,
                                 const Placements& placements, const StftOptions& known,
                                 const Progress& progress) {
  // A long recording gets a few chances, in case a part of it was edited after it was cut.
  constexpr Index kRegions = 3;
  constexpr Index kWindowsInContest = 16;
  const Index length = kWindowsInContest * std::max(kLargestSizeToSearch, known.size.value_or(0));
  StemViews views;
  return find_contests(views.placed(inputs, placements, shape.length), shape, length, kRegions,
                       progress);
}

// The stems scaled, moved, and both.
std::vector<Placements> guesses_without_mixture(const Hypothesis& unchanged) {
  std::vector<Placements> guesses;
  const auto add_scaled = [&](Hypothesis guess) {
    const Placements before = guess.placements;
    guess.guess_gains();
    if (guess.placements != before) guesses.push_back(guess.placements);
  };
  add_scaled(unchanged);
  Hypothesis moved = unchanged;
  moved.placements = place_on_each_other(*moved.inputs, moved.shape);
  if (moved.placements == unchanged.placements) return guesses;
  guesses.push_back(moved.placements);
  add_scaled(moved);
  return guesses;
}

// The one that comes clearly nearer to masked stems than the first does, if any.
Hypothesis* clearly_nearest(std::vector<Hypothesis>& tried) {
  constexpr double kClearlyNearer = 1.5;  // dB
  const auto misfit_of = [](const Hypothesis& own) {
    return nearest_misfit(own.excerpt_at(own.shape.rate));
  };
  Hypothesis* nearest = nullptr;
  double least = misfit_of(tried.front()) - kClearlyNearer;
  for (Hypothesis& other : std::span(tried).subspan(1)) {
    if (const double misfit = misfit_of(other); misfit < least)
      std::tie(least, nearest) = std::pair(misfit, &other);
  }
  return nearest;
}

// The cheapest and likeliest come first, and the first that is settled wins.
Hypothesis best_hypothesis(Hypothesis best, const std::vector<Contest>& contests,
                           PlacementGuesses guesses, const StftOptions& known,
                           const Progress& progress) {
  const CompleteInputs& inputs = *best.inputs;
  const AudioShape shape = best.shape;
  std::vector<Hypothesis> tried;
  const auto keep = [&](const Hypothesis& other) {
    if (other.found.match.beats(best.found.match)) best = other;
  };
  // A steady tone in two stems can pass for a floor, so the masks are looked for without one first.
  const auto attempt = [&](const Contest& contest, const Placements& placements) {
    Hypothesis other{&inputs, shape, contest, placements};
    other.search_usual(known, progress);
    keep(tried.emplace_back(other));
    if (best.found.match.is_settled()) return;
    other = {&inputs, shape, contest, placements};
    other.guess_levels();
    if (!other.has_levels()) return;
    other.search_usual(known, progress);
    keep(tried.emplace_back(other));
  };
  attempt(contests.front(), guesses.certain);
  if (inputs.mixture == nullptr && !best.found.match.is_settled()) {
    guesses.possible = guesses_without_mixture({&inputs, shape, contests.front(), guesses.certain});
  }
  for (const Placements& placements : guesses.possible) {
    if (best.found.match.is_settled()) break;
    const std::vector<Contest> own =
        contests_of(inputs, shape, placements, known, progress.part(0, 0));
    if (!own.empty()) attempt(own.front(), placements);
  }
  // The long search is for the stems as they are, and for a guess under which they look more
  // masked.
  const auto search_long = [&](Hypothesis& other) {
    if (best.found.match.is_settled() || (known.size && known.hop)) return;
    other.search_unusual(known, progress);
    keep(other);
  };
  search_long(tried.front());
  if (!best.found.match.is_settled()) {
    if (Hypothesis* other = clearly_nearest(tried)) search_long(*other);
  }
  for (std::size_t n = 1; n < contests.size() && !best.found.match.is_binary; ++n) {
    attempt(contests[n], guesses.certain);
  }
  return best;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): once more at most without the mixture, and once without masks
Identification identify(const CompleteInputs& inputs, const AudioShape& shape,
                        const StftOptions& known, const GivenMasks* given,
                        const Progress& progress) {
  PlacementGuesses guesses{Placements(inputs.stems.size())};
  if (inputs.mixture != nullptr) guesses = place_on_mixture(inputs, shape);
  if (guesses.is_foreign) {
    Identification alone{guesses.certain};
    if (inputs.stems.size() > 1)
      alone = identify({inputs.stems, nullptr, inputs.masks}, shape, known, given, progress);
    alone.is_mixture_foreign = true;
    return alone;
  }
  const std::vector<Contest> contests =
      contests_of(inputs, shape, guesses.certain, known, progress.part(0, 0.2));
  if (contests.empty()) return {guesses.certain};

  Hypothesis best{&inputs, shape, contests.front(), guesses.certain};
  if (given != nullptr) {
    try {
      if (const auto stft = given->identify(best.block_at(shape.rate), best.contest)) {
        return {best.placements, MaskCut{.stft = *stft, .rate = shape.rate, .given = given}, true};
      }
    } catch (const Error&) {
      // The masks may be right, and the stems scaled or moved since.
      if (inputs.is_lone()) throw;
      Identification blind = identify(inputs, shape, known, nullptr, progress);
      if (blind.placements == guesses.certain) throw;
      return blind;
    }
    if (inputs.is_lone()) return {best.placements, {}, true};
  }

  best = best_hypothesis(best, contests, guesses, known, progress.part(0.2, 1));
  const StftMatch& match = best.found.match;
  if (!match.is_binary || match.misfit > best.found.most_misfit) return {guesses.certain, {}, true};
  // Stems that add up to the mixture must take up what their floors held, and so get louder.
  constexpr double kLeastKeptLevel = 0.89;
  const bool removes_floor = best.placements == Placements(inputs.stems.size()) &&
                             std::ranges::all_of(best.levels, [](const MaskLevels& own) {
                               return own.high > kLeastKeptLevel;
                             });
  return {best.placements,
          MaskCut{match.settings, best.found.rate, best.levels, removes_floor, match.misfit}, true};
}

}  // namespace stemfill
