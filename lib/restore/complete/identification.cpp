#include "restore/complete/identification.h"

#include <deque>

#include "restore/complete/hypothesis.h"

namespace stemfill {
namespace {

std::vector<Contest> contests_of(const CompleteInputs& inputs, const AudioShape& shape,
                                 const Placements& placements, const StftOptions& known,
                                 const Progress& progress) {
  // A long recording gets a few chances, in case a part of it was edited after it was cut.
  constexpr Index kRegions = 3;
  const Index length = contest_length(known.size.value_or(0));
  StemViews views;
  return find_contests(views.placed(inputs, placements, shape.length), shape, length, kRegions,
                       progress);
}

// The stems scaled, moved, and both.
std::vector<Placements> guesses_without_mixture(const Hypothesis& unchanged) {
  std::vector<Placements> guesses;
  const auto add_scaled = [&](Hypothesis guess) {
    const Placements before = guess.placements;
    guess.scan_gains();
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

// Tries hypotheses, the cheapest and likeliest first, until one is settled.
class HypothesisSearch {
 public:
  HypothesisSearch(const Hypothesis& plain, const StftOptions& known, const Progress& progress)
      : plain_(plain), known_(known), progress_(progress), best_(plain) {}

  Hypothesis run(const std::vector<Contest>& contests, std::vector<Placements> possible) {
    const auto [unchanged, floored] = attempt(plain_.contest, plain_.placements);
    Hypothesis* levelled = nullptr;
    if (plain_.inputs->mixture == nullptr) {
      levelled = attempt_cancelling_gains();
      if (!is_settled()) possible = guesses_without_mixture(plain_);
    }
    for (const Placements& placements : possible) {
      if (is_settled()) break;
      const std::vector<Contest> own =
          contests_of(*plain_.inputs, plain_.shape, placements, known_, progress_.part(0, 0));
      if (!own.empty()) attempt(own.front(), placements);
    }
    search_long(levelled);
    search_long(unchanged);
    search_long(floored);
    if (Hypothesis* nearest = levelled == nullptr ? clearly_nearer(*unchanged) : nullptr;
        nearest != floored)
      search_long(nearest);
    for (std::size_t n = 1; n < contests.size() && !best_.found.match.is_binary; ++n) {
      attempt(contests[n], plain_.placements);
    }
    return best_;
  }

 private:
  struct Attempt {
    Hypothesis* without_floor;
    Hypothesis* with_floor;  // null if no floor shows
  };

  [[nodiscard]] bool is_settled() const { return best_.found.match.is_settled(); }

  void keep(const Hypothesis& other) {
    if (other.found.match.beats(best_.found.match)) best_ = other;
  }

  Hypothesis* search_usual(Hypothesis other) {
    other.search_usual(known_, progress_);
    keep(other);
    return &tried_.emplace_back(std::move(other));
  }

  void search_long(Hypothesis* other) {
    if (other == nullptr || is_settled()) return;
    other->search_unusual(known_, progress_);
    keep(*other);
  }

  // A steady tone in two stems can pass for a floor, so the masks are looked for without one first.
  Attempt attempt(const Contest& contest, const Placements& placements) {
    Hypothesis other{plain_.inputs, plain_.shape, contest, placements};
    Hypothesis* without_floor = search_usual(other);
    if (!is_settled()) other.guess_levels();
    return {without_floor, has_levels(other.levels) ? search_usual(other) : nullptr};
  }

  Hypothesis* attempt_cancelling_gains() {
    if (is_settled()) return nullptr;
    Hypothesis other = plain_;
    other.cancel_gains();
    return other.placements == plain_.placements
               ? nullptr
               : attempt(other.contest, other.placements).without_floor;
  }

  // The one that comes clearly nearer to masked stems than `unchanged` does, if any.
  Hypothesis* clearly_nearer(const Hypothesis& unchanged) {
    if (is_settled()) return nullptr;
    const auto misfit_of = [](const Hypothesis& own) {
      return nearest_misfit(own.excerpt_at(own.shape.rate));
    };
    Hypothesis* nearest = nullptr;
    double least = misfit_of(unchanged) - kClearlyNearer;
    for (Hypothesis& other : tried_) {
      if (&other == &unchanged) continue;
      if (const double misfit = misfit_of(other); misfit < least)
        std::tie(least, nearest) = std::pair(misfit, &other);
    }
    return nearest;
  }

  const Hypothesis& plain_;
  const StftOptions& known_;
  const Progress& progress_;
  Hypothesis best_;
  std::deque<Hypothesis> tried_;
};

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): once more at most, without the masks
Identification identify(const CompleteInputs& inputs, const AudioShape& shape,
                        const PlacementGuesses& guesses, const StftOptions& known,
                        const GivenMasks* given, const Progress& progress) {
  const std::vector<Contest> contests =
      contests_of(inputs, shape, guesses.certain, known, progress.part(0, 0.2));
  if (contests.empty()) return {guesses.certain};

  Hypothesis best{&inputs, shape, contests.front(), guesses.certain};
  if (given != nullptr) {
    try {
      if (const auto stft = given->identify(best.block_at(shape.rate), best.contest)) {
        return {best.placements, MaskCut{.stft = *stft, .rate = shape.rate, .given = given},
                best.contest};
      }
    } catch (const Error&) {
      // The masks may be right, and the stems scaled or moved since.
      if (inputs.is_lone()) throw;
      Identification blind = identify(inputs, shape, guesses, known, nullptr, progress);
      if (blind.placements == guesses.certain) throw;
      return blind;
    }
    if (inputs.is_lone()) return {best.placements, {}, best.contest};
  }

  best = HypothesisSearch(best, known, progress.part(0.2, 1)).run(contests, guesses.possible);
  const StftMatch& match = best.found.match;
  if (!match.is_binary || match.misfit > best.found.most_misfit)
    return {guesses.certain, {}, contests.front()};
  const MaskCut cut{.stft = match.settings,
                    .rate = best.found.rate,
                    .levels = best.levels,
                    .is_level_known = inputs.mixture != nullptr && !best.is_handled(),
                    .misfit = match.misfit};
  return {best.placements, cut, best.contest, best.misfit_stems()};
}

}  // namespace stemfill
