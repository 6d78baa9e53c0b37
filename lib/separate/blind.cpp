#include "separate/blind.h"

#include <algorithm>
#include <cmath>

#include "separate/grouping.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr int kBlindIterations = 100;
// With one component for each source, a start often gives two of them to one source.
constexpr int kCoarseRestarts = 8;
constexpr int kFineRestarts = 2;
constexpr int kAveragedModels = 4;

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

// Whether the coarse fit has found whole sources, by the share that it leaves of what the fine fit
// gains over a single component. Measured as a power of 1 / sources, that is 0.9 to 2 for notes and
// drums, also in noise, and mostly 0.3 to 0.7 for melodies and speech.
bool is_whole(const KlFit& coarse, const KlFit& fine, const Grid& magnitudes) {
  constexpr double kLeastPower = 0.8;
  NmfOptions once;
  once.iterations = 1;  // which solves KL at rank 1
  const double single = kl_fit(magnitudes, 1, once).cost;
  const auto sources = static_cast<double>(coarse.factors.bases.cols());
  return coarse.cost - fine.cost <= (single - fine.cost) * std::pow(sources, -kLeastPower);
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
  return options.rank.value_or(std::max(20, 6 * *options.sources));
}

std::vector<Dictionary> learn_blind(const Survey& survey, const Bands& bands,
                                    const SeparationOptions& options, const Progress& progress) {
  const int sources = *options.sources;
  const int rank = blind_rank(options);
  const Grid magnitudes = bands.magnitudes(survey.scene);
  const NmfOptions model = options.nmf(kBlindIterations, kCoarseRestarts);
  const KlFit coarse = kl_fit(magnitudes, sources, model, progress.part(0, 0.3));
  const std::vector<Index> order = group_components(coarse.factors, survey, bands, sources, 0);
  if (rank == sources) return {dictionary_from(magnitudes, coarse.factors, order, model)};

  const bool averages = !options.method && !options.asks_for_psdtf();
  std::vector<KlFit> fine(averages ? kAveragedModels : 1);
  parallel_for(std::ssize(fine), progress.part(0.3, 1), [&](Index member, const Progress& own) {
    NmfOptions start = options.nmf(kBlindIterations, averages ? 1 : kFineRestarts);
    start.seed = start.seed * fine.size() + member;
    fine[member] = kl_fit(magnitudes, rank, start, own);
  });
  const bool has_whole_sources = is_whole(coarse, fine.front(), magnitudes);
  if (has_whole_sources && !options.rank) {
    return {dictionary_from(magnitudes, coarse.factors, order, model)};
  }

  // All models' components are grouped at once, so that a source is the same one in each.
  const Factors all = side_by_side(fine);
  const std::vector<Index> owners =
      has_whole_sources
          ? group_around(all, {coarse.factors.bases, order, {}, {}, {}}, coarse.factors.activations)
          : group_components(all, survey, bands, sources, options.seed);
  std::vector<Dictionary> dictionaries;
  for (auto first = owners.begin(); KlFit & fit : fine) {
    dictionaries.push_back(
        dictionary_from(magnitudes, std::move(fit.factors), {first, first + rank}, model));
    first += rank;
  }
  return dictionaries;
}

}  // namespace stemfill
