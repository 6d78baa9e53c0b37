#include "restore/complete/split.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

#include "restore/complete/inner_products.h"
#include "restore/complete/narration.h"

namespace stemfill {
namespace {

bool has_any(const std::vector<bool>& flags) { return std::ranges::count(flags, true) > 0; }

// `place` is among the given stems.
void leave_out(std::size_t place, std::string warning, Split& split) {
  const auto position = std::ranges::find(split.places, place) - split.places.begin();
  split.places.erase(split.places.begin() + position);
  split.inputs.stems.erase(split.inputs.stems.begin() + position);
  split.warnings.push_back(std::move(warning));
}

// Whether the sum of these stems, at some level, leaves under 1% of that one.
bool add_up_to(Index whole, const Eigen::VectorXd& parts, const Eigen::MatrixXd& gram) {
  constexpr double kMostLeft = 0.01;
  const double product = parts.dot(gram.col(whole));
  return product * product > (1 - kMostLeft) * parts.dot(gram * parts) * gram(whole, whole);
}

// From the loudest down, a stem is a submix if least squares finds it to be the sum of some others.
// A sum of all serves as their mixture.
void leave_out_submixes(Split& split, const AudioShape& shape) {
  const AudioSources all = split.inputs.stems;
  const Eigen::MatrixXd gram = inner_products(all, {0, shape.length});
  std::vector<Index> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index n) { return gram(n, n); });
  Eigen::VectorXd kept = Eigen::VectorXd::Ones(gram.rows());
  for (const Index n : order) {
    if (kept.sum() <= 2) break;
    kept[n] = 0;
    Eigen::MatrixXd others = kept.asDiagonal() * gram * kept.asDiagonal();
    others.diagonal() *= 1 + 1e-9;
    const Eigen::VectorXd weights = others.ldlt().solve(kept.cwiseProduct(gram.col(n)));
    if (!add_up_to(n, (weights.array() > 0.5).cast<double>(), gram)) {
      kept[n] = 1;
      continue;
    }
    leave_out(n,
              fmt::format("{} passes through unchanged: it is a mix or a copy of other stems",
                          all[n]->name()),
              split);
    if (split.inputs.mixture == nullptr && add_up_to(n, kept, gram)) split.inputs.mixture = all[n];
  }
}

Split without_stems(const Split& whole, const std::vector<bool>& is_clean) {
  Split split = whole;
  for (std::size_t n = 0; n < is_clean.size(); ++n) {
    if (is_clean[n]) leave_out(whole.places[n], clean_stem_warning(*whole.inputs.stems[n]), split);
  }
  return split;
}

Split without_mixture(Split split, std::string_view reason) {
  split.warnings.push_back(
      fmt::format("{} was not used: {}", split.inputs.mixture->name(), reason));
  split.inputs.mixture = nullptr;
  return split;
}

// Where binary masks do not explain all the files, the fewer that they may.
std::vector<Split> smaller_splits(const Split& whole) {
  const StemSurvey& survey = *whole.survey;
  std::vector<Split> smaller;
  const auto add = [&](Split split) {
    const Index files = std::ssize(split.inputs.stems) + (split.inputs.mixture != nullptr ? 1 : 0);
    if (files >= 2) smaller.push_back(std::move(split));
  };
  if (whole.inputs.mixture != nullptr && (whole.found.cut || survey.is_clean())) {
    add(without_mixture(whole.found.cut ? whole : without_stems(whole, survey.is_apart),
                        "the masks show better without it, as when it or the stems were coded, "
                        "mastered or edited after the cut"));
  }
  std::vector<bool> is_clean = survey.is_whole;
  for (std::size_t n = 0; n < whole.found.misfits.size(); ++n) {
    is_clean[n] = whole.found.misfits[n] && (is_clean[n] || !whole.found.cut->is_noisy());
  }
  if (has_any(is_clean)) add(without_stems(whole, is_clean));
  return smaller;
}

}  // namespace

Split find_split(const CompleteInputs& given, const AudioShape& shape,
                 const CompleteOptions& options, const GivenMasks* masks,
                 const Progress& progress) {
  Split split{given, std::vector<std::size_t>(given.stems.size())};
  std::iota(split.places.begin(), split.places.end(), 0);
  if (masks == nullptr && given.stems.size() > 2) leave_out_submixes(split, shape);
  split.found = identify(split.inputs, shape, options.stft, masks, progress.part(0, 0.5));
  if (split.found.is_mixture_foreign) {
    split =
        without_mixture(split, "none of the stems can be heard in it, so it is not their mixture");
  }
  const bool may_shrink = masks == nullptr && split.inputs.stems.size() > 1 &&
                          !(options.add_up && split.inputs.mixture != nullptr);
  const std::optional<MaskCut>& cut = split.found.cut;
  const bool is_doubtful =
      cut && (has_any(split.found.misfits) || (cut->is_noisy() && split.inputs.mixture != nullptr));
  if (cut && !(may_shrink && is_doubtful)) return split;

  StemViews views;
  const CompleteInputs placed = views.placed(split.inputs, split.found.placements, shape.length);
  split.survey = survey_stems(placed.stems, placed.mixture, shape, progress.part(0.5, 1));
  if (!may_shrink) return split;
  // A split whose masks fit every stem closely is taken at once. One whose masks are noisy must
  // have found them where the whole did not, or have left out a stem that did not fit.
  Split best = split;
  for (Split& smaller : smaller_splits(split)) {
    smaller.found = identify(smaller.inputs, shape, options.stft, nullptr, progress.part(1, 1));
    if (!smaller.found.cut || smaller.found.is_mixture_foreign) continue;
    if (!smaller.found.cut->is_noisy() && !has_any(smaller.found.misfits)) return smaller;
    if (!cut || smaller.places != split.places) best = std::move(smaller);
  }
  return best;
}

}  // namespace stemfill
