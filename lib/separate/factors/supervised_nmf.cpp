#include "separate/factors/supervised_nmf.h"

#include "separate/factors/atoms.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr int kSupervisedBases = 30;
constexpr int kSupervisedFreeBases = 12;
constexpr int kSupervisedIterations = 60;
constexpr int kSupervisedExampleIterations = 50;
constexpr double kSupervisedCosine = 0.01;  // relative to the sum of the magnitudes

}  // namespace

Dictionary supervised_nmf(const Grid& magnitudes, const Guidance& guidance,
                          const SeparationOptions& options, const Progress& progress) {
  const Index known = std::ssize(guidance.examples);
  Dictionary dictionary{{}, {}, {}, options.nmf(kSupervisedIterations, 1)};
  NmfOptions learning = dictionary.model;
  learning.iterations = kSupervisedExampleIterations;
  std::vector<Grid> bases(known);
  parallel_for(known, progress.part(0, 0.3), [&](Index source, const Progress&) {
    bases[source] =
        nmf_bases_of(guidance.examples[source], options.rank.value_or(kSupervisedBases), learning);
  });
  for (Index source = 0; source < known; ++source) dictionary.append(bases[source], source);
  if (!guidance.has_rest()) return dictionary;

  const Index fixed = dictionary.bases.cols();
  if (options.method.value_or(Method::kCosine) == Method::kCosine) {
    dictionary.model.penalty = Penalty::kCosine;
    dictionary.model.penalty_weight =
        options.penalty.value_or(kSupervisedCosine * static_cast<double>(magnitudes.size()) /
                                 static_cast<double>(kSupervisedFreeBases * fixed));
  }
  dictionary.append(free_bases(magnitudes.rows(), kSupervisedFreeBases, options.seed, known),
                    known);
  dictionary.bases =
      dictionary.fit(magnitudes, fixed, dictionary.model.iterations, {}, progress.part(0.3, 1))
          .bases;
  return dictionary;
}

Index supervised_rank(Index examples, bool has_rest, const SeparationOptions& options) {
  return examples * options.rank.value_or(kSupervisedBases) + (has_rest ? kSupervisedFreeBases : 0);
}

}  // namespace stemfill
