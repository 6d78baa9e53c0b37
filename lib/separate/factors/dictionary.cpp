#include "separate/factors/dictionary.h"

#include "core/indices.h"
#include "core/tunable.h"
#include "factor/product.h"

namespace stemfill {
namespace {

struct DictionaryTuning {
  /// Updates of the activations in a block, with the bases fixed.
  int iterations = tunable("separate.dictionary.iterations", 30, 5, 100);
};
const DictionaryTuning kDictionary;

constexpr float kNoShare = 1e-20F;

}  // namespace

bool models_power(Divergence divergence) {
  return divergence == Divergence::kItakuraSaito || divergence == Divergence::kStudentT;
}

Grid data_for(Divergence divergence, const Grid& magnitudes) {
  // These divergences are scale-invariant: without a floor, inaudible bins would count in full.
  constexpr float kPowerFloor = 1e-4F;
  return models_power(divergence) ? Grid(magnitudes.square() + kPowerFloor) : magnitudes;
}

void normalise(Factors& factors) {
  const Eigen::ArrayXf sums = factors.bases.colwise().sum().transpose() + kNoShare;
  factors.bases.rowwise() /= sums.transpose();
  if (factors.activations.size() > 0) factors.activations.colwise() *= sums;
}

void Dictionary::append(Grid spectra, Index owner, float l1_weight) {
  Factors added{std::move(spectra), {}};
  normalise(added);
  const Index count = added.bases.cols();
  const Index rank = bases.cols() + count;
  bases.conservativeResize(added.bases.rows(), rank);
  bases.rightCols(count) = added.bases;
  l1_weights.conservativeResize(rank);
  l1_weights.tail(count) = l1_weight;
  owners.resize(rank, owner);
}

Factors Dictionary::fit(const Grid& magnitudes, Index fixed, int iterations, Grid activations,
                        const Progress& progress) const {
  const Index bands = bases.rows();
  const Index rank = bases.cols();
  Grid data = data_for(model.divergence, magnitudes);
  if (activations.size() == 0) {
    activations = (data.colwise().sum() / static_cast<float>(rank)).replicate(rank, 1);
  }
  Factors start{bases, std::move(activations)};
  if ((l1_weights > 0).any()) {
    // D(0 | y) = y, so one more row, with data 0 and bases lambda_k, adds the L1 term to the cost.
    data.conservativeResizeLike(Grid::Zero(bands + 1, data.cols()));
    start.bases.conservativeResize(bands + 1, rank);
    start.bases.row(bands) = l1_weights.transpose();
  }

  NmfOptions options = model;
  options.rank = static_cast<int>(rank);
  options.fixed_bases = static_cast<int>(fixed);
  options.iterations = iterations;
  options.restarts = 1;
  options.keep_history = false;
  if (fixed == rank) {  // both depend on the other frames
    options.tolerance = 0;
    options.penalty_weight = 0;
  }
  Factors found = factorize(data, {}, options, start, progress).factors;
  found.bases.conservativeResize(bands, rank);
  normalise(found);
  return found;
}

void Dictionary::adapt(Index first, const Grid& originals, const Eigen::ArrayXf& prior_strengths,
                       const Grid& magnitudes, const Grid& activations) {
  const Index count = bases.cols() - first;
  if (count == 0) return;
  Grid ratios = parallel_product(bases, activations);
  ratios = magnitudes / ratios.max(kNoShare);
  const Grid numerator = parallel_product(ratios, activations.bottomRows(count).transpose());
  const Eigen::ArrayXf prior_masses = prior_strengths.tail(count) * magnitudes.sum();
  Factors adapted{bases.rightCols(count) * numerator +
                      originals.rightCols(count).rowwise() * prior_masses.transpose() + kNoShare,
                  {}};
  normalise(adapted);
  bases.rightCols(count) = adapted.bases;
}

Grid Dictionary::activations_in(const Grid& magnitudes) const {
  const int steps = models_power(model.divergence) ? 2 : 1;  // their updates have exponent 1/2
  return fit(magnitudes, bases.cols(), steps * kDictionary.iterations).activations;
}

std::vector<Grid> Dictionary::shares(const Grid& activations, Index sources) const {
  std::vector<Grid> parts;
  Grid total = Grid::Zero(bases.rows(), activations.cols());
  for (Index source = 0; source < sources; ++source) {
    const auto own = indices_where(bases.cols(), [&](Index k) { return owners[k] == source; });
    Grid& part = parts.emplace_back(Grid::Constant(total.rows(), total.cols(), kNoShare));
    if (!own.empty()) {
      part += parallel_product(bases(Eigen::indexing::all, own),
                               activations(own, Eigen::indexing::all));
    }
    if (models_power(model.divergence)) part = part.sqrt();
    total += part;
  }
  for (Grid& part : parts) part /= total;
  return parts;
}

}  // namespace stemfill
