#include "separate/dominance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/tunable.h"
#include "separate/atoms.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// How a fit favours one source.
struct Bias {
  float l1_weight;        // on the bases of every other source
  int free_bases;         // for the rest, if there is one
  float threshold;        // the source's level over the others, in dB, from which it is dominant
  float ensemble_weight;  // of the others' shares, which are still partly the source's own
};

struct DominanceTuning {
  /// Free bases mimic a source more easily than another's example does, so each case has its own.
  Bias over_rest{tunable("separate.dominance.rest_l1_weight", 0.06F, 0.01, 0.4),
                 tunable("separate.dominance.rest_free_bases", 8, 2, 24),
                 tunable("separate.dominance.rest_threshold", 9.5F, 4, 20),
                 tunable("separate.dominance.rest_ensemble_weight", 0.4F, 0.1, 1)};
  Bias over_examples{tunable("separate.dominance.known_l1_weight", 0.2F, 0.02, 1), 0,
                     tunable("separate.dominance.known_threshold", 10.5F, 4, 20),
                     tunable("separate.dominance.known_ensemble_weight", 1.0F, 0.1, 1)};
  /// Confidence rises from 0 to 1 over this many dB above the threshold.
  float transition = tunable("separate.dominance.transition", 2.0F, 0.5, 8);
  /// A fit that still finds this level ratio, in dB, once another example is mixed in at equal
  /// level cannot tell the two sources apart.
  float control_threshold = tunable("separate.dominance.control_threshold", 8.0F, 2, 16);
  /// In Hz. The test is first made below this, since broad treble would draw the few free bases
  /// away from where the power is.
  double treble = tunable("separate.dominance.treble", 5600.0, 2000, 12000);
  /// The bases learnt from each example, and the NMF iterations for that.
  int atoms = tunable("separate.dominance.atoms", 24, 8, 60);
  int atom_iterations = tunable("separate.dominance.atom_iterations", 40, 10, 120);
  /// Their copies are transposed up to this far, both ways.
  int semitones = tunable("separate.dominance.semitones", 2, 0, 4);
  /// A round is so many updates of the activations, and one of the bases.
  int rounds = tunable("separate.dominance.rounds", 20, 8, 40);
  int iterations_per_round = tunable("separate.dominance.iterations_per_round", 2, 1, 6);
  /// After so many rounds the favoured source gets the weak prior.
  int settling_rounds = tunable("separate.dominance.settling_rounds", 8, 0, 20);
  /// Prior strengths for all of an example's bases together, in units of the mixture's sum.
  float strong_prior = tunable("separate.dominance.strong_prior", 1000.0F, 10, 1e4);
  float weak_prior = tunable("separate.dominance.weak_prior", 1.5F, 0.1, 20);
};
const DominanceTuning kDominance;

// The mixture with `example` played beside it, as loud.
Grid mixed_with(const Grid& magnitudes, const Grid& example) {
  Grid added(magnitudes.rows(), magnitudes.cols());
  for (Index frame = 0; frame < added.cols(); ++frame) {
    added.col(frame) = example.col(frame * example.cols() / added.cols()).square();
  }
  return (magnitudes.square() + added * (magnitudes.square().sum() / added.sum())).sqrt();
}

// A fit that favours one source.
class BiasedFit {
 public:
  BiasedFit(const Bias& bias, Index favourite, const std::vector<Grid>& atoms, const Bands& bands,
            const NmfOptions& model)
      : bias_(bias), favourite_(favourite), bands_(bands), start_{{}, {}, {}, model, {}} {
    const Index known = std::ssize(atoms);
    const auto l1_weight = [&](Index source) { return source == favourite ? 0 : bias.l1_weight; };
    for (Index source = 0; source < known; ++source) {
      for (int step = -kDominance.semitones; step <= kDominance.semitones; ++step) {
        start_.append(bands.transposed(atoms[source], step), source, l1_weight(source));
      }
    }
    if (bias.free_bases > 0) {
      start_.append(free_bases(bands.count(), bias.free_bases, model.seed, known), known,
                    l1_weight(known));
    }
    start_.ensemble_weights =
        Eigen::ArrayXf::Constant(start_.owners.back() + 1, bias.ensemble_weight);
    start_.ensemble_weights[favourite] = 1;
  }

  // NMF's own update would shrink the row that holds the L1 weights, so free bases too are updated
  // by adapt(), with no prior.
  // `magnitudes` may stop short of the top bands.
  [[nodiscard]] Dictionary fit(const Grid& magnitudes, const Progress& progress) const {
    Factors originals{start_.bases.topRows(magnitudes.rows()), {}};
    normalise(originals);
    Dictionary dictionary = start_;
    dictionary.bases = originals.bases;
    Grid activations;
    for (int round = 0; round < kDominance.rounds; ++round) {
      activations = dictionary
                        .fit(magnitudes, dictionary.bases.cols(), kDominance.iterations_per_round,
                             std::move(activations), progress.step(round, kDominance.rounds))
                        .activations;
      dictionary.adapt(originals.bases, prior_strengths(round >= kDominance.settling_rounds),
                       magnitudes, activations);
    }
    return dictionary;
  }

  // From 0 to 1, that the favourite dominates. `control` is an example of another source, or null.
  [[nodiscard]] float confidence(const Grid& magnitudes, const Grid* control,
                                 const Progress& progress) const {
    const Index body = std::max<Index>(bands_.count_below(kDominance.treble), 1);
    const Grid low = magnitudes.topRows(body);
    float margin = level_ratio(low, progress.step(0, 3)) - bias_.threshold;
    if (margin > 0 && control != nullptr) {
      const Grid both = mixed_with(low, control->topRows(body));
      margin =
          std::min(margin, kDominance.control_threshold - level_ratio(both, progress.step(1, 3)));
    }
    if (margin > 0 && body < bands_.count()) {  // a source may be heard only in the treble
      margin = std::min(margin, level_ratio(magnitudes, progress.step(2, 3)) - bias_.threshold);
    }
    return margin > 0 ? std::min(margin / kDominance.transition, 1.0F) : 0;
  }

 private:
  // The favourite's level over all the others, in dB.
  [[nodiscard]] float level_ratio(const Grid& magnitudes, const Progress& progress) const {
    const Dictionary trial = fit(magnitudes, progress);
    const Grid share =
        trial.shares(trial.activations_in(magnitudes), start_.ensemble_weights.size())[favourite_];
    Grid powers = magnitudes.square();
    for (Index band = 0; band < powers.rows(); ++band) {
      powers.row(band) /= static_cast<float>(bands_.width(band));
    }
    const float others = ((1 - share).max(1e-6F) * powers).sum();
    return 10 * std::log10((share * powers).sum() / others);
  }

  // The favourite may stray from its example, once the activations have settled.
  [[nodiscard]] Eigen::ArrayXf prior_strengths(bool has_settled) const {
    constexpr float kNoPrior = 1e-9F;
    const Index rank = start_.bases.cols();
    const Index examples = rank - bias_.free_bases;
    const auto per_source = static_cast<float>(std::ranges::count(start_.owners, 0));
    Eigen::ArrayXf prior_strengths = Eigen::ArrayXf::Constant(rank, kNoPrior);
    for (Index k = 0; k < examples; ++k) {
      prior_strengths[k] =
          (has_settled && start_.owners[k] == favourite_ ? kDominance.weak_prior
                                                         : kDominance.strong_prior) /
          per_source;
    }
    return prior_strengths;
  }

  Bias bias_;
  Index favourite_;
  const Bands& bands_;
  Dictionary start_;
};

}  // namespace

std::optional<Dominance> find_dominance(const Grid& magnitudes, const Grid& some_frames,
                                        const Guidance& guidance, const Eigen::ArrayXf& levels,
                                        const Bands& bands, const SeparationOptions& options,
                                        const Progress& progress) {
  NmfOptions model;
  model.iterations = kDominance.atom_iterations;
  model.seed = options.seed;
  const Index known = std::ssize(guidance.examples);
  std::vector<Grid> atoms(known);
  parallel_for(known, [&](Index source) {
    atoms[source] =
        nmf_bases_of(guidance.examples[source], options.rank.value_or(kDominance.atoms), model);
  });

  std::vector<Index> by_level(known);
  std::iota(by_level.begin(), by_level.end(), 0);
  std::ranges::stable_sort(by_level, std::greater{}, [&](Index source) { return levels[source]; });
  const BiasedFit biased(guidance.has_rest ? kDominance.over_rest : kDominance.over_examples,
                         by_level[0], atoms, bands, model);
  const Grid* control = known > 1 ? &guidance.examples[by_level[1]] : nullptr;
  const float confidence = biased.confidence(some_frames, control, progress.part(0, 0.5));
  if (confidence == 0) return std::nullopt;
  return Dominance{biased.fit(magnitudes, progress.part(0.5, 1)), confidence};
}

}  // namespace stemfill
