#include "restore/complete/stem_survey.h"

#include <algorithm>
#include <utility>

#include "restore/complete/inner_products.h"
#include "restore/complete/refinement_grid.h"
#include "restore/complete/refinement_tuning.h"
#include "restore/complete/stem_samples.h"
#include "restore/complete/survey_sums.h"

namespace stemfill {
namespace {

// The lowest bin above which the stems' share of the mixture is 20 dB less than just below it.
// Their own spectrum must fall as far, or else it is only that a missing source begins there.
Index find_dropped_bin(const SurveySums& sums, double bin_width) {
  constexpr double kLowestCutoff = 3000;  // Hz
  constexpr double kDrop = 0.01;
  constexpr double kRounding = 1e-9;  // of the mixture's energy
  constexpr Index kSkirt = 4;         // bins over which the window spreads an edge
  const auto sum = sums.powers.col(SurveySums::kSum);
  const auto mixture = sums.powers.col(SurveySums::kMixture);
  const Index bins = sum.size();
  const Index lowest = std::lround(kLowestCutoff / bin_width);
  for (Index bin = std::max(lowest, 4 * kSkirt); bin < bins - kSkirt; ++bin) {
    const Index above = bins - bin;
    const Index below = bin / 16;
    if (!(mixture.tail(above).sum() > kRounding * mixture.sum())) break;
    const double edge = kDrop * sum.segment(bin - below, below).sum();
    if (sum.tail(above).head(std::min(above, below)).sum() < edge &&
        sum.tail(above).sum() * mixture.segment(bin - below, below).sum() <
            edge * mixture.tail(above).sum()) {
      return bin - kSkirt;
    }
  }
  return bins;
}

StemSurvey::Residual classify_residual(const SurveySums& sums, Index bins) {
  using enum StemSurvey::Residual;
  using enum SurveySums::Column;
  constexpr double kNegligible = 1e-5;  // of the mixture's energy
  const Eigen::ArrayXd energy = sums.powers.topRows(bins).colwise().sum().transpose();
  if (!(energy[kResidual] > kNegligible * energy[kMixture])) return kNone;
  const double explained = 1 - energy[kUnexplained] / energy[kResidual];
  if (explained > kRefinement.most_explained) return kMastering;
  if (sums.signs.size() > 1 && energy[kExposed] <= kRefinement.most_exposed * energy[kResidual]) {
    return kError;
  }
  return energy[kMatched] > kRefinement.least_matched * energy[kSum] ? kMissingSource : kForeign;
}

StemSurvey verdict_on(const SurveySums& sums, bool has_mixture, int rate) {
  const double bin_width = rate / static_cast<double>(refinement_window(rate));
  const Index dropped = find_dropped_bin(sums, bin_width);
  StemSurvey survey{{}, classify_residual(sums, std::min(dropped, sums.band))};
  if (dropped < sums.powers.rows()) survey.cutoff = static_cast<double>(dropped) * bin_width;
  // A poor separator's lone stem is also too quiet all over, so it is refined all the same.
  const bool is_lone = sums.signs.size() == 1;
  if (is_lone && survey.residual == StemSurvey::Residual::kMastering) {
    survey = {
        .is_separated = {}, .residual = StemSurvey::Residual::kMissingSource, .keeps_level = true};
  }

  SeparationSigns all;
  for (const SeparationSigns& signs : sums.signs) all.add(signs);
  const bool is_separated =
      all.show_a_separator(survey.residual == StemSurvey::Residual::kError, is_lone);
  const bool asks_mixture = has_mixture && survey.fits_mixture();
  for (std::size_t n = 0; n < sums.signs.size(); ++n) {
    const bool is_apart = sums.signs[n].cosine.value() <= kRefinement.clean_cosine;
    const bool is_whole =
        is_apart || sums.signs[n].is_one_sided(asks_mixture ? &sums.in_mixture[n] : nullptr, all);
    survey.is_apart.push_back(is_apart);
    survey.is_whole.push_back(is_whole);
    survey.is_separated.push_back(is_separated && !is_whole);
  }
  // One stem can only be refined against what the mixture has left.
  const bool has_residual =
      asks_mixture && (survey.residual != StemSurvey::Residual::kNone || survey.cutoff);
  if (std::ranges::count(survey.is_separated, true) == 1 && !has_residual)
    survey.is_separated.assign(sums.signs.size(), false);
  return survey;
}

}  // namespace

bool StemSurvey::is_clean() const { return std::ranges::count(is_separated, true) == 0; }

StemSurvey survey_stems(const AudioSources& stems, const AudioSource* mixture,
                        const AudioShape& shape, const Progress& progress) {
  constexpr Index kMostBlocks = 12;
  BlockPlan plan = plan_refinement(shape, std::ssize(stems));
  const std::vector<Block> all = std::exchange(plan.blocks, {});
  const Index count = std::min(std::ssize(all), kMostBlocks);
  for (Index n = 0; n < count; ++n)
    plan.blocks.push_back(all[(2 * n + 1) * std::ssize(all) / (2 * count)]);

  SurveySums sums(std::ssize(stems), shape.rate);
  const auto measure = [&](Index index, const Progress&) -> BlockResult {
    const Interval read = plan.blocks[index].read;
    const SurveySums own(read_each(stems, read), read_if_given(mixture, read), shape.rate);
    return {{}, [&sums, own] { sums.add(own); }};
  };
  run_blocks(plan, measure, {}, progress);
  StemSurvey survey = verdict_on(sums, mixture != nullptr, shape.rate);
  // The error beside a clean take holds some of that take too.
  if (survey.residual == StemSurvey::Residual::kError &&
      std::ranges::count(survey.is_whole, true) == 0 &&
      remixed_share(stems, *mixture, {0, shape.length}) > kRefinement.most_remixed) {
    survey.residual = StemSurvey::Residual::kMastering;
  }
  return survey;
}

}  // namespace stemfill
