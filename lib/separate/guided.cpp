#include "separate/guided.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "separate/atoms.h"
#include "separate/dominance.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// How one dictionary is made. Weights are shares of the mixture's mass, so they suit any level,
// length and window.
struct Recipe {
  enum Atoms { kParts, kTemplates } atoms = kParts;
  int count = 0;                      // for each source
  int semitones = 0;                  // copies are transposed up to this far, both ways
  float transposition_surcharge = 0;  // on the copies
  float surcharge = 0;                // on every example's basis
  int free_bases = 0;                 // for the rest
  float anchor = 0;                   // what holds a basis to its example; 0 is no adaptation
  double cosine = 0.01;               // between the examples' bases and the free ones
};

// No recipe is the best on most recordings, and each fails in its own way: transposed atoms find
// notes that the example lacks, but also those of a like instrument. Their average beats each.
constexpr std::array<Recipe, 3> kKnownRecipes{{{Recipe::kParts, 15, 2, 0.1F, 0, 0, 3},
                                               {Recipe::kTemplates, 30, 2, 0.1F, 0, 0, 3},
                                               {Recipe::kParts, 40, 0, 0, 0, 0, 3}}};
// An example's bases explain some of anything, so beside free ones they pay a surcharge.
constexpr std::array<Recipe, 4> kRestRecipes{{{Recipe::kTemplates, 40, 0, 0, 0.02F, 10, 1},
                                              {Recipe::kTemplates, 30, 2, 0, 0.03F, 16, 1},
                                              {Recipe::kParts, 20, 0, 0, 0.02F, 10, 1},
                                              {Recipe::kParts, 12, 2, 0.02F, 0.02F, 10, 1}}};
constexpr Recipe kPlainRecipe{Recipe::kParts, 30, 0, 0, 0, 12, 0};
constexpr int kGuidedIterations = 60;
constexpr int kAtomIterations = 50;

// Most of what a faint source is given was taken from a loud one. These are how far the weights
// move against that, for a source whose faintness is 1.
constexpr float kFaintSurcharge = 0.1F;
constexpr float kFaintFreeBasesGain = 3;
constexpr float kFaintAnchorGain = 10;
constexpr float kFaintCosineGain = 50;

std::vector<Recipe> recipes_for(bool has_rest, const SeparationOptions& options) {
  std::vector<Recipe> recipes{kPlainRecipe};
  if (!options.method && !options.asks_for_psdtf()) {
    const auto chosen = has_rest ? std::span<const Recipe>(kRestRecipes) : kKnownRecipes;
    recipes.assign(chosen.begin(), chosen.end());
  }
  for (Recipe& recipe : recipes) {
    recipe.count = options.rank.value_or(recipe.count);
    if (!has_rest) recipe.free_bases = 0;
  }
  return recipes;
}

// One recipe with the atoms that it learnt from the examples.
class Learner {
 public:
  Learner(const Recipe& recipe, const Guidance& guidance, const Bands& bands,
          const SeparationOptions& options, std::uint64_t seed)
      : recipe_(recipe),
        bands_(bands),
        options_(options),
        model_(options.nmf(kGuidedIterations, 1)),
        atoms_(guidance.examples.size()) {
    model_.seed = seed;
    NmfOptions learning = model_;
    learning.iterations = kAtomIterations;
    parallel_for(std::ssize(atoms_), [&](Index source) {
      const Grid& example = guidance.examples[source];
      atoms_[source] = recipe.atoms == Recipe::kParts ? parts_of(example, recipe.count, learning)
                                                      : templates_of(example, recipe.count, seed);
    });
  }

  // `faintness` is from 0 to 1 for each stem.
  [[nodiscard]] Dictionary fit(const Grid& magnitudes, const Eigen::ArrayXf& faintness,
                               const Progress& progress) const {
    constexpr int kIterationsPerRound = 4;
    const Recipe recipe = leaning(faintness);
    Dictionary dictionary = start(recipe, faintness, magnitudes.size());
    const Index fixed = dictionary.bases.cols() - recipe.free_bases;
    if (recipe.anchor == 0) {
      if (recipe.free_bases == 0) return dictionary;
      dictionary.bases = dictionary.fit(magnitudes, fixed, model_.iterations, {}, progress).bases;
      return dictionary;
    }
    const Grid originals = dictionary.bases.leftCols(fixed);
    const Eigen::ArrayXf anchors =
        Eigen::ArrayXf::Constant(fixed, recipe.anchor / static_cast<float>(fixed));
    const Index rounds = ceil_div(model_.iterations, kIterationsPerRound);
    Grid activations;
    for (Index round = 0; round < rounds; ++round) {
      Factors found = dictionary.fit(magnitudes, fixed, kIterationsPerRound, std::move(activations),
                                     progress.step(round, rounds));
      dictionary.bases = std::move(found.bases);
      activations = std::move(found.activations);
      // Until the activations have settled, a basis would adapt to the wrong source.
      if (round >= rounds / 3) dictionary.adapt(originals, anchors, magnitudes, activations);
    }
    return dictionary;
  }

 private:
  // A rest that is most of the mixture needs more bases; a faint one is kept off the examples.
  [[nodiscard]] Recipe leaning(const Eigen::ArrayXf& faintness) const {
    Recipe recipe = recipe_;
    if (recipe.free_bases == 0) return recipe;
    const float of_examples = faintness.head(atoms_.size()).minCoeff();
    const float of_rest = faintness[std::ssize(atoms_)];
    recipe.free_bases = static_cast<int>(static_cast<float>(recipe.free_bases) *
                                         std::pow(kFaintFreeBasesGain, of_examples));
    recipe.anchor *= std::pow(kFaintAnchorGain, of_examples);
    recipe.surcharge *= 1 - of_rest;
    recipe.cosine *= (1 - of_examples) * std::pow(kFaintCosineGain, of_rest);
    return recipe;
  }

  [[nodiscard]] Dictionary start(const Recipe& recipe, const Eigen::ArrayXf& faintness,
                                 Index cells) const {
    const Index known = std::ssize(atoms_);
    Dictionary dictionary{{}, {}, {}, model_, {}};
    for (Index source = 0; source < known; ++source) {
      const float surcharge = recipe.surcharge + kFaintSurcharge * faintness[source];
      for (int step = -recipe.semitones; step <= recipe.semitones; ++step) {
        dictionary.append(bands_.transposed(atoms_[source], step), source,
                          surcharge + (step == 0 ? 0 : recipe.transposition_surcharge));
      }
    }
    if (recipe.free_bases == 0) return dictionary;

    if (options_.method.value_or(Method::kCosine) == Method::kCosine) {
      const auto pairs = static_cast<double>(recipe.free_bases * dictionary.bases.cols());
      dictionary.model.penalty = Penalty::kCosine;
      dictionary.model.penalty_weight =
          options_.penalty.value_or(recipe.cosine * static_cast<double>(cells) / pairs);
    }
    dictionary.append(free_bases(bands_.count(), recipe.free_bases, model_.seed, known), known);
    return dictionary;
  }

  Recipe recipe_;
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
  constexpr float kLoudEnough = 7;  // dB
  constexpr float kFaint = 18;
  return ((levels.maxCoeff() - levels - kLoudEnough) / (kFaint - kLoudEnough)).max(0).min(1);
}

}  // namespace

std::vector<Dictionary> learn_guided(const Grid& magnitudes, const Guidance& guidance,
                                     const Bands& bands, const SeparationOptions& options,
                                     const Progress& progress) {
  constexpr Index kTrialFrames = 256;
  const std::vector<Recipe> recipes = recipes_for(guidance.has_rest, options);
  const Index members = std::ssize(recipes);
  std::vector<std::optional<Learner>> learners(members);
  parallel_for(members, progress.part(0, 0.15), [&](Index member, const Progress&) {
    learners[member].emplace(recipes[member], guidance, bands, options,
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
  const float doubt = dominance ? 1 - dominance->certainty : 1;

  std::vector<Dictionary> dictionaries(doubt > 0 ? members : 0);
  parallel_for(
      std::ssize(dictionaries), progress.part(0.4, 1), [&](Index member, const Progress& own) {
        dictionaries[member] = learners[member]->fit(magnitudes, faintness_of(levels), own);
        dictionaries[member].votes.setConstant(stems, doubt);
      });
  if (dominance) {
    dominance->dictionary.votes *= dominance->certainty * static_cast<float>(members);
    dictionaries.push_back(std::move(dominance->dictionary));
  }
  return dictionaries;
}

Index guided_rank(Index examples, const SeparationOptions& options) {
  Index largest = 0;
  for (const Recipe& recipe : recipes_for(options.rest || examples == 1, options)) {
    const Index atoms = examples * recipe.count * (2 * recipe.semitones + 1);
    largest =
        std::max(largest, atoms + static_cast<Index>(kFaintFreeBasesGain) * recipe.free_bases);
  }
  return largest;
}

}  // namespace stemfill
