#include "restore/complete/split_search.h"

#include <algorithm>

#include "core/indices.h"
#include "restore/complete/stft_search.h"
#include "restore/complete/strangers.h"
#include "restore/complete/submixes.h"

namespace stemfill {
namespace {

constexpr std::string_view kUncut =
    "the masks that cut the other stems did not cut it, or it was edited since";
constexpr std::string_view kUnlike =
    "the masks show better without it, as when it holds more than they cut, or it or the stems "
    "were coded, mastered or edited after the cut";

bool has_any(const std::vector<bool>& flags) { return std::ranges::count(flags, true) > 0; }

// A sum of all stems serves as their mixture.
Split without_submixes(Split split, const AudioShape& shape) {
  const AudioSources all = split.inputs.stems;
  const auto [places, song] = find_submixes(all, shape.length);
  for (const Index place : places) split.leave_out(place, "it is a mix or a copy of other stems");
  if (song && split.inputs.mixture == nullptr) split.inputs.mixture = all[*song];
  return split;
}

// Leaves out a mixture that holds none of the stems, and stems that it does not hold.
PlacementGuesses match_mixture(Split& split, const AudioShape& shape, bool may_shrink) {
  while (split.inputs.mixture != nullptr) {
    PlacementGuesses guesses = place_on_mixture(split.inputs, shape);
    if (guesses.is_foreign) {
      split =
          split.without_mixture("none of the stems can be heard in it, so it is not their mixture");
    } else if (may_shrink && has_any(guesses.is_absent)) {
      split =
          split.without_stems(guesses.is_absent, "the other stems make up the mixture without it");
    } else {
      return guesses;
    }
  }
  return {Placements(split.places.size())};
}

// NOLINTNEXTLINE(misc-no-recursion): once more at most, without the mixture
PlacementGuesses identify_parts(Split& split, const AudioShape& shape,
                                const CompleteOptions& options, const GivenMasks* masks,
                                const Progress& progress) {
  PlacementGuesses guesses = match_mixture(split, shape, masks == nullptr && !options.add_up);
  try {
    split.found = split.inputs.is_lone() && masks == nullptr
                      ? Identification{guesses.certain}
                      : identify(split.inputs, shape, guesses, options.stft, masks, progress);
  } catch (const Error&) {
    // The masks may be right, and the mixture coded or mastered since.
    if (masks == nullptr || split.inputs.mixture == nullptr || options.add_up) throw;
    split = split.without_mixture(kUnlike);
    return identify_parts(split, shape, options, masks, progress.part(1, 1));
  }
  return guesses;
}

// A lone stem that nowhere matches its mixture is surveyed again at the gain that fits best.
void survey_parts(Split& split, const PlacementGuesses& guesses, const AudioShape& shape,
                  const Progress& progress) {
  const auto survey = [&](const Progress& own) {
    StemViews views;
    const CompleteInputs placed = views.placed(split.inputs, split.found.placements, shape.length);
    return survey_stems(placed.stems, placed.mixture, shape, own);
  };
  StemSurvey found = survey(progress);
  if (split.places.size() == 1 && !found.fits_mixture() && !guesses.possible.empty()) {
    split.found.placements = guesses.possible.front();
    found = survey(progress.part(1, 1));
    found.keeps_level = true;
  }
  split.survey = std::move(found);
}

// Where binary masks do not explain all the files, the fewer that they may, the most first.
std::vector<Split> smaller_splits(const Split& whole, const AudioShape& shape) {
  const StemSurvey& survey = *whole.survey;
  const auto& [placements, cut, contest, misfits] = whole.found;
  StemViews views;
  const CompleteInputs placed = views.placed(whole.inputs, placements, shape.length);
  std::vector<Split> smaller;
  const auto add = [&](Split split) {
    const Index files = std::ssize(split.inputs.stems) + (split.inputs.mixture != nullptr ? 1 : 0);
    const auto is_same = [&](const Split& other) {
      return other.places == split.places && other.inputs.mixture == split.inputs.mixture;
    };
    if (files >= 2 && !is_same(whole) && std::ranges::none_of(smaller, is_same))
      smaller.push_back(std::move(split));
  };
  const bool is_sharp = cut && !cut->is_noisy();
  std::vector<bool> is_uncut = survey.is_whole;
  for (std::size_t n = 0; n < misfits.size(); ++n)
    is_uncut[n] = misfits[n] && (is_uncut[n] || is_sharp);
  // A mixture still holds the stem that a clean take replaced.
  if (placed.mixture != nullptr) add(whole.without_stems(is_uncut, kUncut));
  if (placed.mixture != nullptr && contest) {
    const bool is_unlike = cut || is_mixture_stranger(placed, shape, *contest);
    if (is_unlike) add(whole.without_mixture(kUnlike));
    if (!cut && (is_unlike || survey.is_clean()))
      add(whole.without_stems(survey.is_apart, kUncut).without_mixture(kUnlike));
  }
  const auto suspects =
      is_sharp ? misfits : std::vector(placements.size(), cut || survey.is_clean());
  Split fewer = whole.without_mixture(kUnlike);
  for (const Index stranger : find_strangers(placed.stems, shape, cut, suspects)) {
    fewer.leave_out(whole.places[stranger], kUncut);
    add(fewer);
  }
  if (placed.mixture == nullptr) add(whole.without_stems(is_uncut, kUncut));
  std::ranges::stable_sort(smaller, std::greater(),
                           [](const Split& split) { return split.places.size(); });
  return smaller;
}

// It finds masks where there were none. Or, with fewer stems, they fit clearly better, or about as
// well if some did not fit.
bool explains_better(const Split& smaller, const Split& best) {
  if (!best.found.cut) return true;
  const double margin = has_any(best.found.misfits) ? -kClearlyNearer : kClearlyNearer;
  return smaller.places.size() < best.places.size() &&
         smaller.found.cut->misfit < best.found.cut->misfit - margin;
}

}  // namespace

Split find_split(const CompleteInputs& given, const AudioShape& shape,
                 const CompleteOptions& options, const GivenMasks* masks,
                 const Progress& progress) {
  Split split{given, indices_below(std::ssize(given.stems))};
  if (masks == nullptr) split = without_submixes(std::move(split), shape);
  const PlacementGuesses guesses =
      identify_parts(split, shape, options, masks, progress.part(0, 0.5));
  const bool may_shrink = masks == nullptr && split.inputs.stems.size() > 1 &&
                          !(options.add_up && split.inputs.mixture != nullptr);
  const std::optional<MaskCut>& cut = split.found.cut;
  const bool is_doubtful = cut && (has_any(split.found.misfits) || cut->is_noisy());
  if (cut && !(may_shrink && is_doubtful)) return split;

  survey_parts(split, guesses, shape, progress.part(0.5, 1));
  if (!may_shrink) return split;
  Split best = split;
  for (Split& smaller : smaller_splits(split, shape)) {
    identify_parts(smaller, shape, options, nullptr, progress.part(1, 1));
    const std::optional<MaskCut>& own = smaller.found.cut;
    if (own && !own->is_noisy() && !has_any(smaller.found.misfits)) return smaller;
    if (own && explains_better(smaller, best)) best = std::move(smaller);
  }
  return best;
}

}  // namespace stemfill
