#include "stemfill/separate/guided.h"

#include <algorithm>
#include <array>
#include <span>

#include "stemfill/core/parallel.h"
#include "stemfill/core/random.h"
#include "stemfill/separate/atoms.h"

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
};

// No recipe is the best one on most recordings, and each fails in its own way: transposed atoms
// find notes that the example lacks, but also those of a like instrument. Their average beats each.
constexpr std::array<Recipe, 3> kKnownRecipes{{{Recipe::kTemplates, 30, 2, 0.1F, 0, 0, 3},
                                               {Recipe::kParts, 15, 2, 0.1F, 0, 0, 3},
                                               {Recipe::kParts, 40, 0, 0, 0, 0, 3}}};
// An example's bases explain some of anything, so beside free ones they pay a surcharge.
constexpr std::array<Recipe, 4> kRestRecipes{{{Recipe::kTemplates, 40, 0, 0, 0.02F, 10, 1},
                                              {Recipe::kTemplates, 30, 2, 0, 0.03F, 16, 1},
                                              {Recipe::kParts, 20, 0, 0, 0.02F, 10, 1},
                                              {Recipe::kParts, 12, 2, 0.02F, 0.02F, 10, 1}}};
constexpr Recipe kPlainRecipe{Recipe::kParts, 30, 0, 0, 0, 12, 0};
constexpr double kCosineShare = 0.01;
constexpr int kGuidedIterations = 60;
constexpr int kAtomIterations = 50;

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

void append(Dictionary& dictionary, Grid bases, Index owner, float surcharge) {
  Factors added{std::move(bases), {}};
  normalise(added);
  const Index count = added.bases.cols();
  const Index rank = dictionary.bases.cols() + count;
  dictionary.bases.conservativeResize(added.bases.rows(), rank);
  dictionary.bases.rightCols(count) = added.bases;
  dictionary.surcharges.conservativeResize(rank);
  dictionary.surcharges.tail(count) = surcharge;
  dictionary.owners.resize(rank, owner);
}

Dictionary first_dictionary(const Recipe& recipe, const Guidance& guidance, const Bands& bands,
                            const NmfOptions& model) {
  const Index known = std::ssize(guidance.examples);
  NmfOptions learning = model;
  learning.iterations = kAtomIterations;
  std::vector<Grid> atoms(known);
  parallel_for(known, [&](Index source) {
    const Grid& example = guidance.examples[source];
    atoms[source] = recipe.atoms == Recipe::kParts
                        ? parts_of(example, recipe.count, learning)
                        : templates_of(example, recipe.count, model.seed);
  });

  Dictionary dictionary{.bases = {}, .owners = {}, .surcharges = {}, .model = model};
  for (Index source = 0; source < known; ++source) {
    for (int step = -recipe.semitones; step <= recipe.semitones; ++step) {
      append(dictionary, bands.transposed(atoms[source], step), source,
             recipe.surcharge + (step == 0 ? 0 : recipe.transposition_surcharge));
    }
  }
  // Free bases start nearly flat, which gives the examples the first pick of the mixture.
  Random random(model.seed, known);
  Grid flat(bands.count(), recipe.free_bases);
  for (Index k = 0; k < flat.cols(); ++k) {
    for (Index band = 0; band < flat.rows(); ++band) {
      flat(band, k) = static_cast<float>(0.1 + random.uniform());
    }
  }
  append(dictionary, flat, known, 0);
  if ((dictionary.surcharges == 0).all()) dictionary.surcharges.resize(0);
  return dictionary;
}

// Each basis becomes the mass that it explains in the mixture, plus a fixed mass of its example. A
// basis in heavy use follows the room and the microphone; one that is hardly used stays put.
void adapt(Dictionary& dictionary, const Grid& originals, float anchor, const Grid& magnitudes,
           const Grid& activations) {
  const Index count = originals.cols();
  const Grid ratios = magnitudes / Factors{dictionary.bases, activations}.product().max(1e-20F);
  const Grid pull = Factors{ratios, activations.topRows(count).transpose()}.product();
  const float held = anchor * magnitudes.sum() / static_cast<float>(count);
  Factors adapted{dictionary.bases.leftCols(count) * pull + held * originals, {}};
  normalise(adapted);
  dictionary.bases.leftCols(count) = adapted.bases;
}

void fit_to_mixture(Dictionary& dictionary, const Recipe& recipe, const Grid& magnitudes,
                    const Progress& progress) {
  constexpr int kIterationsPerRound = 4;
  const Index fixed = dictionary.bases.cols() - recipe.free_bases;
  const int iterations = dictionary.model.iterations;
  if (recipe.anchor == 0) {
    if (recipe.free_bases > 0)
      dictionary.bases = dictionary.fit(magnitudes, fixed, iterations).bases;
    return;
  }
  const Grid originals = dictionary.bases.leftCols(fixed);
  const Index rounds = ceil_div(iterations, kIterationsPerRound);
  Grid activations;
  for (Index round = 0; round < rounds; ++round) {
    Factors found = dictionary.fit(magnitudes, fixed, kIterationsPerRound, std::move(activations));
    dictionary.bases = std::move(found.bases);
    activations = std::move(found.activations);
    // Until the activations have settled, a basis would adapt to the wrong source.
    if (round >= rounds / 3) adapt(dictionary, originals, recipe.anchor, magnitudes, activations);
    progress(round + 1, rounds);
  }
}

}  // namespace

std::vector<Dictionary> learn_guided(const Grid& magnitudes, const Guidance& guidance,
                                     const Bands& bands, const SeparationOptions& options,
                                     const Progress& progress) {
  const std::vector<Recipe> recipes = recipes_for(guidance.has_rest, options);
  std::vector<Dictionary> dictionaries(recipes.size());
  parallel_for(std::ssize(recipes), progress, [&](Index member, const Progress& own) {
    const Recipe& recipe = recipes[member];
    NmfOptions model = options.nmf(kGuidedIterations, 1);
    model.seed = model.seed * recipes.size() + member;
    Dictionary& dictionary = dictionaries[member] =
        first_dictionary(recipe, guidance, bands, model);
    if (recipe.free_bases > 0 && options.method.value_or(Method::kCosine) == Method::kCosine) {
      const Index pairs = recipe.free_bases * (dictionary.bases.cols() - recipe.free_bases);
      dictionary.model.penalty = Penalty::kCosine;
      dictionary.model.penalty_weight = options.penalty.value_or(
          kCosineShare * static_cast<double>(magnitudes.size()) / static_cast<double>(pairs));
    }
    fit_to_mixture(dictionary, recipe, magnitudes, own);
  });
  return dictionaries;
}

Index guided_rank(Index examples, const SeparationOptions& options) {
  Index largest = 0;
  for (const Recipe& recipe : recipes_for(options.rest || examples == 1, options)) {
    const Index atoms = examples * recipe.count * (2 * recipe.semitones + 1);
    largest = std::max(largest, atoms + recipe.free_bases);
  }
  return largest;
}

}  // namespace stemfill
