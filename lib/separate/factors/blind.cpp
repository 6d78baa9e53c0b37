#include "separate/factors/blind.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>

#include "core/assignment.h"
#include "core/indices.h"
#include "core/tunable.h"
#include "separate/factors/grouping.h"
#include "separate/factors/panning_evidence.h"
#include "separate/factors/place_pool.h"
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
  /// The least p, in exponent_of(), at which one component for each source is enough. It is 0.9
  /// to 2 for notes and drums, also in noise, and mostly 0.3 to 0.7 for melodies and speech.
  double least_exponent = tunable("separate.blind.least_exponent", 0.8, 0.5, 1.2);
  /// In a stereo mix, support_for() that fit plus log p must also reach this.
  double least_support = tunable("separate.blind.least_support", 0.4, -0.5, 1.5);
  /// Above this disagreement() the user is warned. In mono, fits that differ even a little have
  /// mostly split the sound by pitch, and not by source.
  float mono_disagreement = tunable("separate.blind.mono_disagreement", 0.025F, 0.005, 0.3);
  float disagreement = tunable("separate.blind.disagreement", 0.12F, 0.005, 0.3);
  /// In a stereo mix, the user is warned below this Ensemble::trust.
  float least_trust = tunable("separate.blind.least_trust", 0.8F, 0.3, 1);
};
const BlindTuning kBlind;

// Starts of the fit of many components, where a named method makes only one.
constexpr int kFineRestarts = 2;

constexpr std::string_view kUnreliable =
    "the stems are unreliable: separate runs disagree on which sound belongs to which source. "
    "Give an example of a source, or for a whole song use a neural separator";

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

// How far each component of the coarse fit is a whole source. With D_1, D_coarse and D_fine the
// costs at rank 1, at one component for each of J sources and at many, that is the p in
// (D_coarse - D_fine) / (D_1 - D_fine) = J^-p.
double exponent_of(const KlFit& coarse, const KlFit& fine, const Grid& magnitudes) {
  NmfOptions once;
  once.iterations = 1;  // which solves KL at rank 1
  const double single = kl_fit(magnitudes, 1, once).cost;
  const auto sources = static_cast<double>(coarse.factors.bases.cols());
  if (coarse.cost <= fine.cost) return std::numeric_limits<double>::infinity();
  return std::log(std::max(single - fine.cost, 0.0) / (coarse.cost - fine.cost)) /
         std::log(sources);
}

Dictionary dictionary_from(const Grid& magnitudes, Factors start, std::vector<Index> owners,
                           const NmfOptions& model) {
  if (models_power(model.divergence)) start = {start.bases.square(), start.activations.square()};
  Dictionary dictionary{std::move(start.bases), std::move(owners), {}, model};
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

// Whether all channels are the same, to 30 dB.
bool is_mono(const Spectrograms& spectra) {
  return std::ranges::all_of(spectra, [&](const Spectrogram& channel) {
    return (channel - spectra.front()).abs2().sum() <= 1e-3F * spectra.front().abs2().sum();
  });
}

// How far the fits' stems differ when each fit's components are grouped on their own: the energy
// of a stem less its nearest one in the next fit, summed over the stems, as a share of the
// mixture's.
float disagreement(const Grid& magnitudes, const std::vector<KlFit>& fits,
                   const TrainingSet& training, const Bands& bands,
                   const SeparationOptions& options) {
  constexpr Index kFrames = 256;
  const Index step = ceil_div(magnitudes.cols(), kFrames);
  const Grid powers = every_nth_column(magnitudes, step).square();
  std::vector<std::vector<Grid>> shares(fits.size());
  parallel_for(std::ssize(fits), [&](Index member) {
    const Factors& factors = fits[member].factors;
    const Dictionary own{factors.bases,
                         group_components(factors, training, bands, *options.sources, options.seed),
                         {},
                         {}};
    shares[member] = own.shares(every_nth_column(factors.activations, step), *options.sources);
  });
  float sum = 0;
  for (std::size_t member = 0; member < shares.size(); ++member) {
    for (const Grid& stem : shares[member]) {
      float nearest = powers.sum();
      for (const Grid& other : shares[(member + 1) % shares.size()]) {
        nearest = std::min(nearest, ((stem - other).square() * powers).sum());
      }
      sum += nearest;
    }
  }
  return sum / powers.sum() / static_cast<float>(shares.size());
}

// Each fit's components, grouped on their own. A group takes the number that most of it has when
// all fits are grouped together.
std::vector<Dictionary> groupings_of(const std::vector<KlFit>& fits, const TrainingSet& training,
                                     const Bands& bands, const SeparationOptions& options) {
  const Index sources = *options.sources;
  const auto owners_in = [&](const Factors& components) {
    return group_components(components, training, bands, sources, options.seed, /*by_place=*/true);
  };
  const std::vector<Index> common = owners_in(side_by_side(fits));
  std::vector<Dictionary> groupings(fits.size());
  parallel_for(std::ssize(fits), [&](Index member) {
    const auto& [bases, activations] = fits[member].factors;
    std::vector<Index> owners = owners_in(fits[member].factors);
    Eigen::ArrayXXd masses = Eigen::ArrayXXd::Zero(sources, sources);
    for (Index k = 0; k < bases.cols(); ++k) {
      masses(owners[k], common[member * bases.cols() + k]) += activations.row(k).sum();
    }
    const std::vector<Index> numbers = matching(masses);
    for (Index& owner : owners) owner = numbers[owner];
    groupings[member] = {bases, std::move(owners), {}, options.nmf(kBlind.iterations, 1)};
  });
  return groupings;
}

// The model of a stereo mix, unless places tell nothing or the `coarse` fit stands. That fit has
// not looked at places, and is written out in full, so its `exponent` alone is not enough.
std::optional<Ensemble> learn_places(const std::vector<KlFit>& fits, const KlFit& coarse,
                                     double exponent, const TrainingSet& training,
                                     const Bands& bands, const SeparationOptions& options) {
  constexpr Index kFrames = 512;
  const Index sources = *options.sources;
  const Index step = std::max<Index>(ceil_div(training.spectra[0].cols(), kFrames),
                                     std::lround(training.redundancy / 2));
  const auto some = [&](const auto& frames) { return every_nth_column(frames, step); };
  const Spectrograms spectra{some(training.spectra[0]), some(training.spectra[1])};
  const StereoCells cells(spectra, bands, bands.magnitudes(spectra));

  std::vector<Grouping> groupings;
  for (Dictionary& dictionary : groupings_of(fits, training, bands, options)) {
    auto shares = dictionary.shares(some(fits[groupings.size()].factors.activations), sources);
    groupings.push_back({std::move(dictionary), std::move(shares)});
  }
  const PanningEvidence evidence(groupings, cells);
  if (!evidence.tells_places()) return std::nullopt;
  if (exponent >= kBlind.least_exponent) {
    const Dictionary whole{coarse.factors.bases, indices_below(sources), {}, {}};
    const auto shares = whole.shares(some(coarse.factors.activations), sources);
    if (evidence.support_for(shares) + std::log(exponent) >= kBlind.least_support)
      return std::nullopt;
  }
  Ensemble ensemble = pool_by_place(std::move(groupings), cells, options.seed);
  if (ensemble.trust.minCoeff() < kBlind.least_trust) ensemble.warnings.emplace_back(kUnreliable);
  return ensemble;
}

}  // namespace

int blind_rank(const SeparationOptions& options) {
  return options.rank.value_or(
      std::max(kBlind.least_rank, kBlind.rank_per_source * *options.sources));
}

Ensemble learn_blind(const TrainingSet& training, const Bands& bands,
                     const SeparationOptions& options, const Progress& progress) {
  const int sources = *options.sources;
  const int rank = blind_rank(options);
  const Grid magnitudes = bands.magnitudes(training.spectra);
  const NmfOptions model = options.nmf(kBlind.iterations, kBlind.coarse_restarts);
  const KlFit coarse = kl_fit(magnitudes, sources, model, progress.part(0, 0.3));
  const std::vector<Index> order = group_components(coarse.factors, training, bands, sources, 0);
  if (rank == sources) return {{dictionary_from(magnitudes, coarse.factors, order, model)}};

  const bool averages = !options.method && !options.asks_for_psdtf();
  std::vector<KlFit> fine(averages ? kBlind.models : 1);
  parallel_for(std::ssize(fine), progress.part(0.3, 1), [&](Index member, const Progress& own) {
    NmfOptions start = options.nmf(kBlind.iterations, averages ? 1 : kFineRestarts);
    start.seed = start.seed * fine.size() + member;
    fine[member] = kl_fit(magnitudes, rank, start, own);
  });
  const double exponent = exponent_of(coarse, fine.front(), magnitudes);
  const bool has_whole_sources = exponent >= kBlind.least_exponent;
  if (averages && training.spectra.size() == 2) {
    std::optional<Ensemble> placed = learn_places(fine, coarse, exponent, training, bands, options);
    if (placed) return *std::move(placed);
  }
  if (has_whole_sources && !options.rank) {
    return {{dictionary_from(magnitudes, coarse.factors, order, model)}};
  }

  // All models' components are grouped at once, so that a source is the same one in each.
  const Factors all = side_by_side(fine);
  const std::vector<Index> owners =
      has_whole_sources
          ? group_around(all, {coarse.factors.bases, order, {}, {}}, coarse.factors.activations)
          : group_components(all, training, bands, sources, options.seed);
  Ensemble ensemble;
  if (averages && !has_whole_sources &&
      disagreement(magnitudes, fine, training, bands, options) >
          (is_mono(training.spectra) ? kBlind.mono_disagreement : kBlind.disagreement)) {
    ensemble.warnings.emplace_back(kUnreliable);
  }
  for (auto first = owners.begin(); KlFit & fit : fine) {
    ensemble.members.push_back(
        dictionary_from(magnitudes, std::move(fit.factors), {first, first + rank}, model));
    first += rank;
  }
  return ensemble;
}

}  // namespace stemfill
