#include "separate/guided.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/tunable.h"
#include "separate/atoms.h"
#include "separate/balance.h"
#include "separate/noise_floor.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// How one fit treats one source.
struct Terms {
  float l1_weight;       // lambda
  float prior_strength;  // the sum of its bases' alpha
  int free_bases;        // if it is the rest
};

Terms tunable_terms(std::string_view name, const Terms& terms) {
  const auto key = [&](std::string_view term) {
    return fmt::format("separate.guided.{}_{}", name, term);
  };
  return {tunable(key("l1_weight"), terms.l1_weight, 0, 0.5),
          tunable(key("prior_strength"), terms.prior_strength, 0.1, 300),
          tunable(key("free_bases"), terms.free_bases, 4, 40)};
}

struct GuidedTuning {
  /// The spectra taken from each example: sums of like frames for one even fit, and the bases of
  /// an NMF, of so many iterations, for the other fits.
  int templates = tunable("separate.guided.templates", 24, 8, 60);
  int parts = tunable("separate.guided.parts", 12, 6, 40);
  int part_iterations = tunable("separate.guided.part_iterations", 40, 10, 150);
  /// Their copies are transposed up to this far, both ways.
  int semitones = tunable("separate.guided.semitones", 2, 0, 4);

  /// In an even fit only examples have a lambda, since their bases explain some of anything. It
  /// grows by `per_semitone` for the copies.
  Terms even = tunable_terms("even", {0.04F, 3, 16});
  float per_semitone = tunable("separate.guided.per_semitone", 0.02F, 0, 0.1);
  Terms favoured = tunable_terms("favoured", {0, 1.5F, 30});
  Terms disfavoured = tunable_terms("disfavoured", {0.15F, 100, 8});

  /// Updates of H and W.
  int iterations = tunable("separate.guided.iterations", 27, 10, 100);
  /// The share of them before the examples' bases move. Earlier, they would follow other sources.
  double settling_share = tunable("separate.guided.settling_share", 1.0 / 3, 0, 0.8);
  /// Updates of H alone, from an even start, for the shares that u is computed from.
  int trial_iterations = tunable("separate.guided.trial_iterations", 15, 5, 40);
};
const GuidedTuning kGuided;

// The one fit of a named method. The cosines' weight is relative to the sum of the magnitudes.
constexpr int kPlainBases = 30;
constexpr int kPlainFreeBases = 12;
constexpr int kPlainIterations = 60;
constexpr int kPlainExampleIterations = 50;
constexpr double kPlainCosine = 0.01;

constexpr Index kEvenFits = 2;

Dictionary plain_fit(const Grid& magnitudes, const Guidance& guidance,
                     const SeparationOptions& options, const Progress& progress) {
  const Index known = std::ssize(guidance.examples);
  Dictionary dictionary{{}, {}, {}, options.nmf(kPlainIterations, 1)};
  NmfOptions learning = dictionary.model;
  learning.iterations = kPlainExampleIterations;
  std::vector<Grid> bases(known);
  parallel_for(known, progress.part(0, 0.3), [&](Index source, const Progress&) {
    bases[source] =
        nmf_bases_of(guidance.examples[source], options.rank.value_or(kPlainBases), learning);
  });
  for (Index source = 0; source < known; ++source) dictionary.append(bases[source], source);
  if (!guidance.has_rest()) return dictionary;

  const Index fixed = dictionary.bases.cols();
  if (options.method.value_or(Method::kCosine) == Method::kCosine) {
    dictionary.model.penalty = Penalty::kCosine;
    dictionary.model.penalty_weight =
        options.penalty.value_or(kPlainCosine * static_cast<double>(magnitudes.size()) /
                                 static_cast<double>(kPlainFreeBases * fixed));
  }
  dictionary.append(free_bases(magnitudes.rows(), kPlainFreeBases, options.seed, known), known);
  dictionary.bases =
      dictionary.fit(magnitudes, fixed, dictionary.model.iterations, {}, progress.part(0.3, 1))
          .bases;
  return dictionary;
}

// The atoms at each transposition, the lowest first.
Grid with_copies(const Grid& atoms, const Bands& bands) {
  Factors all{Grid(atoms.rows(), atoms.cols() * (2 * kGuided.semitones + 1)), {}};
  for (int step = -kGuided.semitones; step <= kGuided.semitones; ++step) {
    all.bases.middleCols((step + kGuided.semitones) * atoms.cols(), atoms.cols()) =
        bands.transposed(atoms, step);
  }
  normalise(all);
  return all.bases;
}

// Minimises the cost, from each source's `atoms` and their copies. Without a `favourite`, the fit
// is even.
Dictionary adapted_fit(const Grid& magnitudes, const std::vector<Grid>& atoms, Index stems,
                       std::optional<Index> favourite, const NmfOptions& model,
                       const Progress& progress) {
  const Index known = std::ssize(atoms);
  const auto terms_of = [&](Index stem) {
    return !favourite ? kGuided.even : stem == favourite ? kGuided.favoured : kGuided.disfavoured;
  };
  Dictionary dictionary{{}, {}, {}, model};
  for (Index source = 0; source < known; ++source) {
    const Index count = atoms[source].cols() / (2 * kGuided.semitones + 1);
    for (int step = -kGuided.semitones; step <= kGuided.semitones; ++step) {
      const float added = favourite ? 0 : kGuided.per_semitone * static_cast<float>(std::abs(step));
      dictionary.append(atoms[source].middleCols((step + kGuided.semitones) * count, count), source,
                        terms_of(source).l1_weight + added);
    }
  }
  const Index bound = dictionary.bases.cols();
  if (stems > known) {
    dictionary.append(free_bases(magnitudes.rows(), terms_of(known).free_bases, model.seed, known),
                      known, favourite ? terms_of(known).l1_weight : 0);
  }
  const Index rank = dictionary.bases.cols();
  Eigen::ArrayXf prior_strengths = Eigen::ArrayXf::Zero(rank);
  for (Index k = 0; k < bound; ++k) {
    prior_strengths[k] = terms_of(dictionary.owners[k]).prior_strength / static_cast<float>(bound) *
                         static_cast<float>(known);
  }

  const Grid originals = dictionary.bases;
  Grid activations;
  for (int iteration = 0; iteration < model.iterations; ++iteration) {
    progress(iteration, model.iterations);
    activations = dictionary.fit(magnitudes, rank, 1, std::move(activations)).activations;
    const bool has_settled = iteration >= kGuided.settling_share * model.iterations;
    dictionary.adapt(has_settled ? 0 : bound, originals, prior_strengths, magnitudes, activations);
  }
  return dictionary;
}

// Nobody removes noise from a recording of nothing else. If a stem named as noise seems alone, its
// example is like the wanted sound, so the best of the other stems takes its score.
void pass_over_noise(Eigen::ArrayXd& scores, const std::vector<std::string>& names) {
  constexpr double kNeverAlone = -1e3;
  if (std::ranges::all_of(names, names_noise)) return;
  const double highest = scores.maxCoeff();
  for (Index stem = 0; stem < scores.size(); ++stem) {
    if (names_noise(names[stem])) scores[stem] = kNeverAlone;
  }
  *std::max_element(scores.begin(), scores.end()) = highest;
}

// `shares[fit][stem]` are of the even fits, and then of those that favour each stem.
Eigen::ArrayXd gains_of(const Grid& magnitudes, const Grid& panning,
                        const std::vector<std::vector<Grid>>& shares,
                        const std::vector<Grid>& templates, const Guidance& guidance,
                        const Bands& bands) {
  Eigen::ArrayXf mismatches(templates.size());
  parallel_for(mismatches.size(),
               [&](Index source) { mismatches[source] = mismatch(magnitudes, templates[source]); });
  const float of_mixture = aperiodicity(magnitudes, bands, guidance.stft, guidance.rate);
  Eigen::ArrayXd scores(guidance.names.size());
  parallel_for(scores.size(), [&](Index stem) {
    BalanceEvidence evidence{BalanceEvidence::kRest,
                             shares[kEvenFits + stem][stem],
                             shares[0][stem],
                             shares[1][stem],
                             panning,
                             of_mixture,
                             of_mixture,
                             mismatches.minCoeff()};
    if (stem < std::ssize(guidance.examples)) {
      evidence.kind =
          guidance.has_rest() ? BalanceEvidence::kBesideRest : BalanceEvidence::kAmongExamples;
      evidence.mismatch = mismatches[stem];
      evidence.example_aperiodicity =
          aperiodicity(guidance.examples[stem], bands, guidance.stft, guidance.rate);
    }
    scores[stem] = dominance_of(magnitudes, evidence);
  });
  pass_over_noise(scores, guidance.names);
  const Eigen::ArrayXd leads = scores.max(0) + (-scores.abs()).exp().log1p();
  constexpr double kLeastGain = 1e-4;  // a stem can still be turned up and heard
  return (-(leads - leads.maxCoeff()).square()).exp().max(kLeastGain);
}

// `contested` is the share of the mixture that goes to whichever stem is favoured.
std::vector<std::string> doubts_about(const Ensemble& ensemble, float contested,
                                      const Guidance& guidance) {
  constexpr double kFaint = 0.25;
  constexpr float kMostContested = 0.5F;
  const char* advice = guidance.has_rest() ? "an example of each source" : "longer examples";
  if ((ensemble.gains > kFaint).count() == 1) {
    return {
        fmt::format("nearly all of the mixture was left in '{}': any other source is too faint, or "
                    "too hard to tell from it, to be taken out safely. If that is wrong, give {}, "
                    "or use `method=kl`",
                    guidance.names[ensemble.loudest], advice)};
  }
  if (contested < kMostContested) return {};
  return {fmt::format(
      "the example{} cannot tell the sources apart: {:.0f}% of the sound fits one stem as well as "
      "another, so the stems are unreliable. It would help to give {}",
      guidance.examples.size() > 1 ? "s" : "", 100 * contested, advice)};
}

}  // namespace

Ensemble learn_guided(const Grid& magnitudes, const TrainingSet& training, const Guidance& guidance,
                      const Bands& bands, const SeparationOptions& options,
                      const Progress& progress) {
  if (options.names_a_model()) return {{plain_fit(magnitudes, guidance, options, progress)}};
  const Index known = std::ssize(guidance.examples);
  const Index stems = std::ssize(guidance.names);
  const NmfOptions model = options.nmf(kGuided.iterations, 1);

  std::array<std::vector<Grid>, kEvenFits> atoms{std::vector<Grid>(known),
                                                 std::vector<Grid>(known)};
  parallel_for(2 * known, progress.part(0, 0.15), [&](Index task, const Progress&) {
    const Grid& example = guidance.examples[task / 2];
    NmfOptions learning = model;
    learning.iterations = kGuided.part_iterations;
    atoms[task % 2][task / 2] = with_copies(
        task % 2 == 0 ? templates_of(example, options.rank.value_or(kGuided.templates), model.seed)
                      : nmf_bases_of(example, options.rank.value_or(kGuided.parts), learning),
        bands);
  });

  // Frames that overlap by more than half say little that is new.
  const auto frames = Eigen::seq(0, Eigen::indexing::last,
                                 std::max<Index>(std::lround(training.redundancy) / 2, 1));
  const Grid some = magnitudes(Eigen::indexing::all, frames);
  Grid panning = panning_of(training.spectra, bands);
  if (panning.size() > 0) panning = panning(Eigen::indexing::all, frames).eval();
  Ensemble ensemble{std::vector<Dictionary>(kEvenFits + stems)};
  std::vector<std::vector<Grid>> shares(kEvenFits + stems);
  parallel_for(kEvenFits + stems, progress.part(0.15, 1), [&](Index fit, const Progress& own) {
    NmfOptions start = model;
    start.seed = model.seed * shares.size() + fit;
    const auto favourite = fit < kEvenFits ? std::nullopt : std::optional(fit - kEvenFits);
    const Dictionary& dictionary = ensemble.members[fit] =
        adapted_fit(some, atoms[std::min<Index>(fit, 1)], stems, favourite, start, own);
    shares[fit] = dictionary.shares(
        dictionary.fit(some, dictionary.bases.cols(), kGuided.trial_iterations).activations, stems);
    for (Index stem = 0; favourite && stem < stems; ++stem) {
      if (stem != favourite) shares[fit][stem] = Grid();
    }
  });

  ensemble.members.resize(kEvenFits);
  ensemble.gains = gains_of(some, panning, shares, atoms[0], guidance, bands);
  ensemble.gains.maxCoeff(&ensemble.loudest);
  float claimed = 0;
  for (Index stem = 0; stem < stems; ++stem) {
    claimed += (shares[kEvenFits + stem][stem] * some).sum() / some.sum();
  }
  const float contested = (claimed - 1) / static_cast<float>(stems - 1);
  ensemble.warnings = doubts_about(ensemble, contested, guidance);
  return ensemble;
}

Index guided_rank(Index examples, const SeparationOptions& options) {
  const bool is_plain = options.names_a_model();
  const Index each = is_plain
                         ? options.rank.value_or(kPlainBases)
                         : options.rank.value_or(kGuided.templates) * (2 * kGuided.semitones + 1);
  const Index free = is_plain ? kPlainFreeBases : kGuided.favoured.free_bases;
  return examples * each + (options.rest || examples == 1 ? free : 0);
}

}  // namespace stemfill
