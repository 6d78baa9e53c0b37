#include "separate/factors/guided.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/indices.h"
#include "core/tunable.h"
#include "separate/factors/atoms.h"
#include "separate/factors/balance.h"
#include "separate/factors/supervised_nmf.h"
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
  /// The spectra taken from each example: sums of like frames for one neutral fit, and the bases of
  /// an NMF, of so many iterations, for the other fits.
  int templates = tunable("separate.guided.templates", 24, 8, 60);
  int parts = tunable("separate.guided.parts", 12, 6, 40);
  int part_iterations = tunable("separate.guided.part_iterations", 40, 10, 150);
  /// Their copies are transposed up to this far, both ways.
  int semitones = tunable("separate.guided.semitones", 2, 0, 4);

  /// In a neutral fit only examples have a lambda, since their bases explain some of anything. It
  /// grows by `per_semitone` for the copies.
  Terms neutral = tunable_terms("neutral", {0.04F, 3, 16});
  float per_semitone = tunable("separate.guided.per_semitone", 0.02F, 0, 0.1);
  Terms favoured = tunable_terms("favoured", {0, 1.5F, 30});
  Terms disfavoured = tunable_terms("disfavoured", {0.15F, 100, 8});

  /// Updates of H and W.
  int iterations = tunable("separate.guided.iterations", 27, 10, 100);
  /// The share of them before the examples' bases move. Earlier, they would follow other sources.
  double settling_share = tunable("separate.guided.settling_share", 1.0 / 3, 0, 0.8);
  /// Updates of H alone, from a uniform start, for the FitShares.
  int trial_iterations = tunable("separate.guided.trial_iterations", 15, 5, 40);
};
const GuidedTuning kGuided;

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
// is neutral.
Dictionary adapted_fit(const Grid& magnitudes, const std::vector<Grid>& atoms, Index stems,
                       std::optional<Index> favourite, const NmfOptions& model,
                       const Progress& progress) {
  const Index known = std::ssize(atoms);
  const auto terms_of = [&](Index stem) {
    return !favourite          ? kGuided.neutral
           : stem == favourite ? kGuided.favoured
                               : kGuided.disfavoured;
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
  const Index supervised = dictionary.bases.cols();
  if (stems > known) {
    dictionary.append(free_bases(magnitudes.rows(), terms_of(known).free_bases, model.seed, known),
                      known, favourite ? terms_of(known).l1_weight : 0);
  }
  const Index rank = dictionary.bases.cols();
  Eigen::ArrayXf prior_strengths = Eigen::ArrayXf::Zero(rank);
  for (Index k = 0; k < supervised; ++k) {
    prior_strengths[k] = terms_of(dictionary.owners[k]).prior_strength /
                         static_cast<float>(supervised) * static_cast<float>(known);
  }

  const Grid originals = dictionary.bases;
  Grid activations;
  for (int iteration = 0; iteration < model.iterations; ++iteration) {
    progress(iteration, model.iterations);
    activations = dictionary.fit(magnitudes, rank, 1, std::move(activations)).activations;
    const bool has_settled = iteration >= kGuided.settling_share * model.iterations;
    dictionary.adapt(has_settled ? 0 : supervised, originals, prior_strengths, magnitudes,
                     activations);
  }
  return dictionary;
}

}  // namespace

Ensemble learn_guided(const Grid& magnitudes, const TrainingSet& training, const Guidance& guidance,
                      const Bands& bands, const SeparationOptions& options,
                      const Progress& progress) {
  if (options.names_a_model()) return {{supervised_nmf(magnitudes, guidance, options, progress)}};
  const Index known = std::ssize(guidance.examples);
  const Index stems = std::ssize(guidance.names);
  const NmfOptions model = options.nmf(kGuided.iterations, 1);

  std::array<std::vector<Grid>, kNeutralFits> atoms{std::vector<Grid>(known),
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
  const Index step = std::max<Index>(std::lround(training.redundancy) / 2, 1);
  const Grid some = every_nth_column(magnitudes, step);
  Grid panning = panning_of(training.spectra, bands);
  if (panning.size() > 0) panning = every_nth_column(panning, step);
  Ensemble ensemble{std::vector<Dictionary>(kNeutralFits)};
  FitShares shares{.favoured = std::vector<Grid>(stems)};
  const Index fits = kNeutralFits + stems;
  parallel_for(fits, progress.part(0.15, 1), [&](Index fit, const Progress& own) {
    NmfOptions start = model;
    start.seed = model.seed * fits + fit;
    const auto favourite = fit < kNeutralFits ? std::nullopt : std::optional(fit - kNeutralFits);
    Dictionary dictionary =
        adapted_fit(some, atoms[std::min<Index>(fit, 1)], stems, favourite, start, own);
    std::vector<Grid> found = dictionary.shares(
        dictionary.fit(some, dictionary.bases.cols(), kGuided.trial_iterations).activations, stems);
    if (favourite) {
      shares.favoured[*favourite] = std::move(found[*favourite]);
    } else {
      shares.neutral[fit] = std::move(found);
      ensemble.members[fit] = std::move(dictionary);
    }
  });

  ensemble.gains = stem_gains(some, panning, shares, atoms[0], guidance, bands);
  ensemble.gains.maxCoeff(&ensemble.loudest);
  ensemble.warnings = balance_warnings(some, shares, ensemble.gains, guidance);
  return ensemble;
}

Index guided_rank(Index examples, bool has_rest, const SeparationOptions& options) {
  if (options.names_a_model()) return supervised_rank(examples, has_rest, options);
  return examples * options.rank.value_or(kGuided.templates) * (2 * kGuided.semitones + 1) +
         (has_rest ? kGuided.favoured.free_bases : 0);
}

}  // namespace stemfill
