#include "separate/blind.h"

#include <algorithm>
#include <cmath>

#include "core/tunable.h"
#include "separate/grouping.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct BlindTuning {
  /// Of each NMF.
  int iterations = tunable("separate.blind.iterations", 100, 20, 300);
  /// Starts of the fit with one component for each source. A start often gives two to one source.
  int coarse_restarts = tunable("separate.blind.coarse_restarts", 8, 1, 24);
  /// How many fits of many components are averaged.
  int models = tunable("separate.blind.models", 4, 1, 10);
  /// Such a fit has at least this many components, and this many for each source.
  int least_rank = tunable("separate.blind.least_rank", 20, 8, 60);
  int rank_per_source = tunable("separate.blind.rank_per_source", 6, 2, 16);
  /// The least p, in finds_sources(), at which one component for each source is enough. It is 0.9
  /// to 2 for notes and drums, also in noise, and mostly 0.3 to 0.7 for melodies and speech.
  double least_exponent = tunable("separate.blind.least_exponent", 0.8, 0.5, 1.2);
};
const BlindTuning kBlind;

// Starts of the fit of many components, where a named method makes only one.
constexpr int kFineRestarts = 2;

struct KlFit {
  Factors factors;
  double cost = 0;
};

// The best of the starts. KL is the least apt to stick in a bad minimum, so every method begins
// here.
KlFit kl_fit(const Grid& magnitudes, int rank, NmfOptions options, const Progress& progress = {}) {
  if (options.divergence != Divergence::kKl) options.penalty_weight = 0;
  options.divergence = Divergence::kKl;
  options.rank = rank;
  options.keep_history = options.restarts == 1;  // several starts leave their last cost anyway
  NmfResult result = factorize(magnitudes, {}, options, {}, progress);
  normalise(result.factors);
  return {std::move(result.factors), result.history.back().cost};
}

// Whether each component of the coarse fit is a whole source. With D_1, D_coarse and D_fine the
// costs at rank 1, at one component for each of J sources and at many, that is judged by p in
// (D_coarse - D_fine) / (D_1 - D_fine) = J^-p.
bool finds_sources(const KlFit& coarse, const KlFit& fine, const Grid& magnitudes) {
  NmfOptions once;
  once.iterations = 1;  // which solves KL at rank 1
  const double single = kl_fit(magnitudes, 1, once).cost;
  const auto sources = static_cast<double>(coarse.factors.bases.cols());
  return coarse.cost - fine.cost <=
         (single - fine.cost) * std::pow(sources, -kBlind.least_exponent);
}

Dictionary dictionary_from(const Grid& magnitudes, Factors start, std::vector<Index> owners,
                           const NmfOptions& model) {
  if (models_power(model.divergence)) start = {start.bases.square(), start.activations.square()};
  Dictionary dictionary{std::move(start.bases), std::move(owners), {}, model, {}};
  if (model.divergence != Divergence::kKl) {
    dictionary.bases = dictionary.fit(magnitudes, 0, model.iterations, start.activations).bases;
  }
  return dictionary;
}

Factors side_by_side(const std::vector<KlFit>& fits) {
  const auto& [bases, activations] = fits.front().factors;
  const Index rank = bases.cols();
  Factors all{Grid(bases.rows(), rank * fits.size()), Grid(rank * fits.size(), activations.cols())};
  for (Index member = 0; member < std::ssize(fits); ++member) {
    all.bases.middleCols(member * rank, rank) = fits[member].factors.bases;
    all.activations.middleRows(member * rank, rank) = fits[member].factors.activations;
  }
  return all;
}

}  // namespace

int blind_rank(const SeparationOptions& options) {
  return options.rank.value_or(
      std::max(kBlind.least_rank, kBlind.rank_per_source * *options.sources));
}

std::vector<Dictionary> learn_blind(const TrainingSet& training, const Bands& bands,
                                    const SeparationOptions& options, const Progress& progress) {
  const int sources = *options.sources;
  const int rank = blind_rank(options);
  const Grid magnitudes = bands.magnitudes(training.spectra);
  const NmfOptions model = options.nmf(kBlind.iterations, kBlind.coarse_restarts);
  const KlFit coarse = kl_fit(magnitudes, sources, model, progress.part(0, 0.3));
  const std::vector<Index> order = group_components(coarse.factors, training, bands, sources, 0);
  if (rank == sources) return {dictionary_from(magnitudes, coarse.factors, order, model)};

  const bool averages = !options.method && !options.asks_for_psdtf();
  std::vector<KlFit> fine(averages ? kBlind.models : 1);
  parallel_for(std::ssize(fine), progress.part(0.3, 1), [&](Index member, const Progress& own) {
    NmfOptions start = options.nmf(kBlind.iterations, averages ? 1 : kFineRestarts);
    start.seed = start.seed * fine.size() + member;
    fine[member] = kl_fit(magnitudes, rank, start, own);
  });
  const bool has_whole_sources = finds_sources(coarse, fine.front(), magnitudes);
  if (has_whole_sources && !options.rank) {
    return {dictionary_from(magnitudes, coarse.factors, order, model)};
  }

  // All models' components are grouped at once, so that a source is the same one in each.
  const Factors all = side_by_side(fine);
  const std::vector<Index> owners =
      has_whole_sources
          ? group_around(all, {coarse.factors.bases, order, {}, {}, {}}, coarse.factors.activations)
          : group_components(all, training, bands, sources, options.seed);
  std::vector<Dictionary> dictionaries;
  for (auto first = owners.begin(); KlFit & fit : fine) {
    dictionaries.push_back(
        dictionary_from(magnitudes, std::move(fit.factors), {first, first + rank}, model));
    first += rank;
  }
  return dictionaries;
}

}  // namespace stemfill
