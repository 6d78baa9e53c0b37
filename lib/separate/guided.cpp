#include "separate/guided.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "core/tunable.h"
#include "separate/atoms.h"
#include "separate/dominance.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// The settings of one dictionary of the ensemble. Weights are relative to the sum of the mixture's
// magnitudes, so they suit any level, length and window.
struct Member {
  enum Atoms { kNmfBases, kTemplates } atoms = kNmfBases;
  int count = 0;                   // of atoms, for each source
  int semitones = 0;               // copies are transposed up to this far, both ways
  float transposed_l1_weight = 0;  // added for the copies
  float l1_weight = 0;             // on every example's basis
  int free_bases = 0;              // for the rest
  float prior_strength = 0;        // of all examples' bases together; 0 keeps them fixed
  double cosine = 0.01;            // the penalty between the examples' bases and the free ones
};

// `member`, with each of its settings tunable as separate.guided.NAME_SETTING.
Member tunable_member(std::string_view name, Member member) {
  const auto tune = [&](std::string_view setting, auto& value, double low, double high) {
    value = tunable(fmt::format("separate.guided.{}_{}", name, setting), value, low, high);
  };
  tune("count", member.count, 5, 80);
  tune("prior_strength", member.prior_strength, 0.1, 30);
  if (member.semitones > 0) {
    tune("semitones", member.semitones, 1, 4);
    tune("transposed_l1_weight", member.transposed_l1_weight, 0, 0.3);
  }
  if (member.free_bases > 0) {
    tune("l1_weight", member.l1_weight, 0, 0.1);
    tune("free_bases", member.free_bases, 4, 32);
    tune("cosine", member.cosine, 0.001, 0.1);
  }
  return member;
}

struct GuidedTuning {
  /// The ensemble where every source has examples. No member is the best on most recordings:
  /// transposed atoms find notes that the example lacks, but also those of a like instrument.
  std::array<Member, 3> known{tunable_member("known1", {Member::kNmfBases, 15, 2, 0.1F, 0, 0, 3}),
                              tunable_member("known2", {Member::kTemplates, 30, 2, 0.1F, 0, 0, 3}),
                              tunable_member("known3", {Member::kNmfBases, 40, 0, 0, 0, 0, 3})};
  /// That with a rest. An example's bases explain some of anything, so here they have an L1 weight.
  std::array<Member, 4> with_rest{
      tunable_member("rest1", {Member::kTemplates, 40, 0, 0, 0.02F, 10, 1}),
      tunable_member("rest2", {Member::kTemplates, 30, 2, 0, 0.03F, 16, 1}),
      tunable_member("rest3", {Member::kNmfBases, 20, 0, 0, 0.02F, 10, 1}),
      tunable_member("rest4", {Member::kNmfBases, 12, 2, 0.02F, 0.02F, 10, 1})};

  /// Of NMF on an example.
  int atom_iterations = tunable("separate.guided.atom_iterations", 50, 10, 150);
  /// Of NMF on the mixture.
  int iterations = tunable("separate.guided.iterations", 60, 16, 200);
  /// The examples' bases are adapted after each so many of those.
  int iterations_per_round = tunable("separate.guided.iterations_per_round", 4, 1, 12);
  /// The share of the rounds before that begins. Earlier, a basis would adapt to the wrong source.
  double settling_share = tunable("separate.guided.settling_share", 1.0 / 3, 0, 0.8);

  /// A stem's faintness rises from 0 to 1 between these levels below the loudest, in dB.
  float faint_from = tunable("separate.guided.faint_from", 7.0F, 0, 12);
  float faint_at = tunable("separate.guided.faint_at", 18.0F, 13, 35);
  /// Most of what a faint source is given was taken from a loud one. So at a faintness of 1, its
  /// bases get this much more L1 weight.
  float faint_l1_weight = tunable("separate.guided.faint_l1_weight", 0.1F, 0, 0.5);
  /// Factors on the free bases and on the prior strength, where all examples are that faint.
  float faint_free_bases_gain = tunable("separate.guided.faint_free_bases_gain", 3.0F, 1, 6);
  float faint_prior_gain = tunable("separate.guided.faint_prior_gain", 10.0F, 1, 100);
  /// The factor on the cosine penalty, where the rest is.
  float faint_cosine_gain = tunable("separate.guided.faint_cosine_gain", 50.0F, 1, 500);
};
const GuidedTuning kGuided;

// The one dictionary of a named method.
constexpr Member kPlainMember{Member::kNmfBases, 30, 0, 0, 0, 12, 0};

std::vector<Member> ensemble_for(bool has_rest, const SeparationOptions& options) {
  std::vector<Member> ensemble{kPlainMember};
  if (!options.method && !options.asks_for_psdtf()) {
    const auto chosen = has_rest ? std::span<const Member>(kGuided.with_rest) : kGuided.known;
    ensemble.assign(chosen.begin(), chosen.end());
  }
  for (Member& settings : ensemble) {
    settings.count = options.rank.value_or(settings.count);
    if (!has_rest) settings.free_bases = 0;
  }
  return ensemble;
}

// One member with the atoms that it learnt from the examples.
class Learner {
 public:
  Learner(const Member& settings, const Guidance& guidance, const Bands& bands,
          const SeparationOptions& options, std::uint64_t seed)
      : settings_(settings),
        bands_(bands),
        options_(options),
        model_(options.nmf(kGuided.iterations, 1)),
        atoms_(guidance.examples.size()) {
    model_.seed = seed;
    NmfOptions learning = model_;
    learning.iterations = kGuided.atom_iterations;
    parallel_for(std::ssize(atoms_), [&](Index source) {
      const Grid& example = guidance.examples[source];
      atoms_[source] = settings.atoms == Member::kNmfBases
                           ? nmf_bases_of(example, settings.count, learning)
                           : templates_of(example, settings.count, seed);
    });
  }

  // `faintness` is from 0 to 1 for each stem.
  [[nodiscard]] Dictionary fit(const Grid& magnitudes, const Eigen::ArrayXf& faintness,
                               const Progress& progress) const {
    const Member settings = adjusted(faintness);
    Dictionary dictionary = start(settings, faintness, magnitudes.size());
    const Index fixed = dictionary.bases.cols() - settings.free_bases;
    if (settings.prior_strength == 0) {
      if (settings.free_bases == 0) return dictionary;
      dictionary.bases = dictionary.fit(magnitudes, fixed, model_.iterations, {}, progress).bases;
      return dictionary;
    }
    const Grid originals = dictionary.bases.leftCols(fixed);
    const Eigen::ArrayXf prior_strengths =
        Eigen::ArrayXf::Constant(fixed, settings.prior_strength / static_cast<float>(fixed));
    const Index rounds = ceil_div(model_.iterations, kGuided.iterations_per_round);
    const auto settling = static_cast<Index>(kGuided.settling_share * static_cast<double>(rounds));
    Grid activations;
    for (Index round = 0; round < rounds; ++round) {
      Factors found = dictionary.fit(magnitudes, fixed, kGuided.iterations_per_round,
                                     std::move(activations), progress.step(round, rounds));
      dictionary.bases = std::move(found.bases);
      activations = std::move(found.activations);
      if (round >= settling) dictionary.adapt(originals, prior_strengths, magnitudes, activations);
    }
    return dictionary;
  }

 private:
  // A rest that is most of the mixture needs more bases; a faint one is kept off the examples.
  [[nodiscard]] Member adjusted(const Eigen::ArrayXf& faintness) const {
    Member settings = settings_;
    if (settings.free_bases == 0) return settings;
    const float of_examples = faintness.head(atoms_.size()).minCoeff();
    const float of_rest = faintness[std::ssize(atoms_)];
    settings.free_bases = static_cast<int>(static_cast<float>(settings.free_bases) *
                                           std::pow(kGuided.faint_free_bases_gain, of_examples));
    settings.prior_strength *= std::pow(kGuided.faint_prior_gain, of_examples);
    settings.l1_weight *= 1 - of_rest;
    settings.cosine *= (1 - of_examples) * std::pow(kGuided.faint_cosine_gain, of_rest);
    return settings;
  }

  [[nodiscard]] Dictionary start(const Member& settings, const Eigen::ArrayXf& faintness,
                                 Index cells) const {
    const Index known = std::ssize(atoms_);
    Dictionary dictionary{{}, {}, {}, model_, {}};
    for (Index source = 0; source < known; ++source) {
      const float l1_weight = settings.l1_weight + kGuided.faint_l1_weight * faintness[source];
      for (int step = -settings.semitones; step <= settings.semitones; ++step) {
        dictionary.append(bands_.transposed(atoms_[source], step), source,
                          l1_weight + (step == 0 ? 0 : settings.transposed_l1_weight));
      }
    }
    if (settings.free_bases == 0) return dictionary;

    if (options_.method.value_or(Method::kCosine) == Method::kCosine) {
      const auto pairs = static_cast<double>(settings.free_bases * dictionary.bases.cols());
      dictionary.model.penalty = Penalty::kCosine;
      dictionary.model.penalty_weight =
          options_.penalty.value_or(settings.cosine * static_cast<double>(cells) / pairs);
    }
    dictionary.append(free_bases(bands_.count(), settings.free_bases, model_.seed, known), known);
    return dictionary;
  }

  Member settings_;
  const Bands& bands_;
  const SeparationOptions& options_;
  NmfOptions model_;
  std::vector<Grid> atoms_;  // by source
};

// Each stem's level in dB, from a trial on `some` of the frames.
Eigen::ArrayXf levels_of(const Learner& learner, const Grid& some, Index stems,
                         const Progress& progress) {
  const Dictionary trial = learner.fit(some, Eigen::ArrayXf::Zero(stems), progress);
  const std::vector<Grid> shares = trial.shares(trial.activations_in(some), stems);
  Eigen::ArrayXf levels(stems);
  for (Index stem = 0; stem < stems; ++stem) {
    levels[stem] = 10 * std::log10((shares[stem] * some).square().sum() + 1e-30F);
  }
  return levels;
}

// How far each stem lies below the loudest, from 0 to 1.
Eigen::ArrayXf faintness_of(const Eigen::ArrayXf& levels) {
  return ((levels.maxCoeff() - levels - kGuided.faint_from) /
          (kGuided.faint_at - kGuided.faint_from))
      .max(0)
      .min(1);
}

}  // namespace

std::vector<Dictionary> learn_guided(const Grid& magnitudes, const Guidance& guidance,
                                     const Bands& bands, const SeparationOptions& options,
                                     const Progress& progress) {
  constexpr Index kTrialFrames = 256;
  const std::vector<Member> ensemble = ensemble_for(guidance.has_rest, options);
  const Index members = std::ssize(ensemble);
  std::vector<std::optional<Learner>> learners(members);
  parallel_for(members, progress.part(0, 0.15), [&](Index member, const Progress&) {
    learners[member].emplace(ensemble[member], guidance, bands, options,
                             options.seed * members + member);
  });

  const Index known = std::ssize(guidance.examples);
  const Index stems = known + (guidance.has_rest ? 1 : 0);
  if (members == 1) {
    return {learners.front()->fit(magnitudes, Eigen::ArrayXf::Zero(stems), progress.part(0.15, 1))};
  }

  const Grid some =
      magnitudes(Eigen::all, Eigen::seq(0, Eigen::last, ceil_div(magnitudes.cols(), kTrialFrames)));
  const Eigen::ArrayXf levels = levels_of(*learners.front(), some, stems, progress.part(0.15, 0.2));
  std::optional<Dominance> dominance =
      find_dominance(magnitudes, some, guidance, levels, bands, options, progress.part(0.2, 0.4));
  const float unbiased_weight = dominance ? 1 - dominance->confidence : 1;

  std::vector<Dictionary> dictionaries(unbiased_weight > 0 ? members : 0);
  parallel_for(
      std::ssize(dictionaries), progress.part(0.4, 1), [&](Index member, const Progress& own) {
        dictionaries[member] = learners[member]->fit(magnitudes, faintness_of(levels), own);
        dictionaries[member].ensemble_weights.setConstant(stems, unbiased_weight);
      });
  if (dominance) {
    dominance->dictionary.ensemble_weights *= dominance->confidence * static_cast<float>(members);
    dictionaries.push_back(std::move(dominance->dictionary));
  }
  return dictionaries;
}

Index guided_rank(Index examples, const SeparationOptions& options) {
  Index largest = 0;
  for (const Member& settings : ensemble_for(options.rest || examples == 1, options)) {
    const Index atoms = examples * settings.count * (2 * settings.semitones + 1);
    largest =
        std::max(largest, atoms + static_cast<Index>(kGuided.faint_free_bases_gain *
                                                     static_cast<float>(settings.free_bases)));
  }
  return largest;
}

}  // namespace stemfill
