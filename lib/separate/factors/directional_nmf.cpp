#include "separate/factors/directional_nmf.h"

#include "core/tunable.h"
#include "separate/factors/directional_kernel.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct DirectionalTuning {
  /// Bases for each source.
  int rank = tunable("separate.directional.rank", 8, 4, 24);
  /// Updates of each source's NMF on its first share, and then of the whole model.
  int first_iterations = tunable("separate.directional.first_iterations", 6, 2, 40);
  int iterations = tunable("separate.directional.iterations", 16, 6, 60);
  /// Updates of the activations in a block.
  int block_iterations = tunable("separate.directional.block_iterations", 6, 3, 40);
  /// The share of diffuse sound in a place, which keeps |r| below 1.
  float loading = tunable("separate.directional.loading", 0.005F, 0.001, 0.05);
  /// The share of an even split in the first shares, so that a source can gain any cell.
  float floor = tunable("separate.directional.floor", 0.01F, 0.001, 0.2);
};
const DirectionalTuning kDirectional;

constexpr Index kDirectionalRun = 32;

Grid padded(Grid bases, Index rows) {
  bases.conservativeResizeLike(Grid::Zero(rows, bases.cols()));
  return bases;
}

DirectionalStep step_of(const StereoCells& cells, const Grid& bases, const Grid& places,
                        Grid& activations, Interval frames) {
  return {.rows = cells.rows(),
          .frames = frames.size(),
          .sources = places.cols(),
          .rank = bases.cols() / places.cols(),
          .cells = cells.from(frames.start),
          .bases = bases.data(),
          .places = places.data(),
          .activations = &activations(0, frames.start)};
}

}  // namespace

StereoCells::StereoCells(const Spectrograms& spectra, const Bands& bands, const Grid& magnitudes)
    : bands_(bands.count()),
      values_(Grid::Zero(4 * round_up(bands_, kDirectionalPadding), magnitudes.cols())) {
  constexpr float kSilence = 1e-20F;
  parallel_chunks(frames(), kDirectionalRun, [&](Index first, Index count) {
    const auto left = spectra[0].middleCols(first, count);
    const auto right = spectra[1].middleCols(first, count);
    const Grid power = bands.sums(left.abs2() + right.abs2()) + kSilence;
    const auto part = [&](Index index) {
      return values_.block(index * rows(), first, bands_, count);
    };
    part(0) = magnitudes.middleCols(first, count);
    part(1) = bands.sums(left.abs2() - right.abs2()) / power;
    part(2) = 2 * bands.sums(left.real() * right.real() + left.imag() * right.imag()) / power;
    part(3) = 2 * bands.sums(left.imag() * right.real() - left.real() * right.imag()) / power;
  });
}

DirectionalFit fit_directional_nmf(const StereoCells& cells, const std::vector<Grid>& shares,
                                   std::uint64_t seed) {
  const Index sources = std::ssize(shares);
  const Index bands = cells.magnitudes().rows();
  NmfOptions options;
  options.divergence = Divergence::kKl;
  options.rank = kDirectional.rank;
  options.iterations = kDirectional.first_iterations;
  options.keep_history = false;
  DirectionalFit fit{{}, Grid(sources * options.rank, cells.frames())};
  for (Index source = 0; source < sources; ++source) {
    options.seed = seed * sources + source;
    const Grid own =
        cells.magnitudes() * (shares[source] + kDirectional.floor / static_cast<float>(sources));
    Factors first = factorize(own, {}, options).factors;
    normalise(first);
    fit.dictionary.append(std::move(first.bases), source);
    fit.activations.middleRows(source * options.rank, options.rank) = first.activations;
  }

  constexpr float kLeast = 1e-12F;
  Grid bases = padded(fit.dictionary.bases, cells.rows());
  Grid places = Grid::Zero(3, sources);
  Grid evidence(cells.rows(), cells.frames());
  for (int iteration = 0; iteration < kDirectional.iterations; ++iteration) {
    Grid basis_sums = Grid::Zero(bases.rows(), bases.cols());
    Grid place_sums = Grid::Zero(4, sources);
    DirectionalStep step = step_of(cells, bases, places, fit.activations, {0, cells.frames()});
    step.basis_sums = basis_sums.data();
    step.place_sums = place_sums.data();
    step.evidence = evidence.data();
    step_directional_nmf(step);
    bases *= basis_sums;
    bases.topRows(bands) += kLeast * (bases.colwise().sum() + kLeast).replicate(bands, 1).eval();
    bases.rowwise() /= bases.colwise().sum().eval();
    // Tyler's fixed point for the covariance.
    places = (1 - kDirectional.loading) *
             (place_sums.bottomRows(3).rowwise() / (place_sums.row(0) + kLeast));
  }
  const Grid weights = cells.magnitudes().sqrt();
  fit.evidence = (weights * evidence.topRows(bands).log()).sum() / weights.sum();
  fit.dictionary.bases = bases.topRows(bands);
  fit.dictionary.places = places;
  return fit;
}

Grid directional_activations(const Dictionary& dictionary, const StereoCells& cells) {
  const Grid bases = padded(dictionary.bases, cells.rows());
  Grid activations = Grid::Ones(bases.cols(), cells.frames());
  parallel_chunks(cells.frames(), kDirectionalRun, [&](Index first, Index count) {
    for (int iteration = 0; iteration < kDirectional.block_iterations; ++iteration) {
      step_directional_nmf(
          step_of(cells, bases, dictionary.places, activations, {first, first + count}));
    }
  });
  return activations;
}

}  // namespace stemfill
