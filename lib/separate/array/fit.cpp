#include "separate/array/fit.h"

#include <Eigen/LU>
#include <array>
#include <numbers>

#include "core/random.h"
#include "core/tunable.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct ArrayTuning {
  /// Updates in all three stages, which get a quarter, a half and a quarter.
  int iterations = tunable("separate.array.iterations", 80, 20, 300);
  /// Bases for each source in the last stage.
  int rank = tunable("separate.array.rank", 16, 4, 32);
  /// Of Student's t in the first two.
  float degrees_of_freedom = tunable("separate.array.degrees_of_freedom", 8.0F, 2, 50);
  /// In the last stage a bin's weight is this power of its mean power.
  float emphasis = tunable("separate.array.emphasis", 0.15F, 0, 0.5);
  /// A source's first gain in the outputs of the others.
  float leak = tunable("separate.array.leak", 0.05F, 0.005, 0.3);
};
const ArrayTuning kArray;

struct ArrayStart {
  std::optional<float> loading;  // of the steering; without it Q = I
  float emphasis;                // in the first two stages
};
constexpr std::array<ArrayStart, 4> kArrayStarts{
    {{0.01F, 0.5F}, {0.001F, 0.5F}, {std::nullopt, 0.1F}, {0.05F, 0.25F}}};

Grid uniform_grid(Index rows, Index columns, Random& random) {
  return Grid::NullaryExpr(rows, columns, [&] { return static_cast<float>(random.uniform()); });
}

// Bins that are all but empty get no weight.
Signal bin_weights(const Signal& power, float emphasis) {
  return power / (power + 1e-5F) * power.pow(emphasis);
}

// The first outputs each pass one source and block the others. Any more block them all.
void steer(const ArrayProblem& problem, float loading, bool learns_gains, FastMnmf& model) {
  const Index channels = problem.delays.rows();
  const Index sources = problem.delays.cols();
  const Index passed = std::min(channels, sources);
  const Eigen::MatrixXcf identity = Eigen::MatrixXcf::Identity(channels, channels);
  for (Index bin = 0; bin < problem.spectra.bins(); ++bin) {
    const auto turn =
        static_cast<float>(2 * std::numbers::pi * problem.spacing * static_cast<double>(bin));
    const Eigen::MatrixXcf steering =
        (Complex(0, -turn) * problem.delays).exp() / std::sqrt(static_cast<float>(channels));
    const auto own = steering.leftCols(passed);
    Eigen::MatrixXcf rows(channels, channels);
    rows.topRows(passed) = (own.adjoint() * own + loading * identity.topLeftCorner(passed, passed))
                               .lu()
                               .solve(own.adjoint() + loading * identity.topRows(passed));
    rows.bottomRows(channels - passed) =
        (identity - own * rows.topRows(passed) / (1 + loading)).bottomRows(channels - passed);
    rows.rowwise().normalize();
    model.diagonaliser.row(bin) = rows.reshaped<Eigen::RowMajor>().transpose();
    if (!learns_gains) continue;
    auto gains = model.gains.row(bin).reshaped(channels, sources);
    gains.bottomRows(channels - passed) = 0.3F;
    if (sources <= channels) continue;
    const Grid response = (rows * steering).array().abs2();
    gains = response.rowwise() / response.colwise().sum() + kArray.leak;
  }
}

FastMnmf first_model(const ArrayProblem& problem, float leak, Random& random) {
  constexpr Index kFirstRank = 2;
  constexpr float kNoise = 1e-6F;
  const MicrophoneSpectra& spectra = problem.spectra;
  const Index channels = spectra.channels();
  const Index sources = problem.delays.cols();
  Grid gains = Grid::Constant(channels, sources, leak);
  for (Index n = 0; n < std::max(channels, sources); ++n) gains(n % channels, n % sources) = 1;
  const Eigen::MatrixXcf identity = Eigen::MatrixXcf::Identity(channels, channels);
  return {.diagonaliser = identity.reshaped().transpose().replicate(spectra.rows(), 1),
          .gains = gains.reshaped().transpose().replicate(spectra.rows(), 1),
          .bases = (uniform_grid(spectra.rows(), sources * kFirstRank, random) + 0.1F) / kFirstRank,
          .activations = uniform_grid(kFirstRank, sources * spectra.frames(), random) + 0.1F,
          .weights = {},
          .noise = kNoise};
}

// Copies the bases in turn up to `rank`, each changed at random by up to `spread` of itself.
void grow(FastMnmf& model, Index rank, float spread, Random& random) {
  const Index old = model.rank();
  const Index sources = model.sources();
  Grid bases = 1 + spread * (2 * uniform_grid(model.bases.rows(), sources * rank, random) - 1);
  Grid activations = 1 + spread * (2 * uniform_grid(rank, model.activations.cols(), random) - 1);
  for (Index k = 0; k < rank; ++k) {
    activations.row(k) *= model.activations.row(k % old);
    for (Index n = 0; n < sources; ++n)
      bases.col(n * rank + k) *= model.bases.col(n * old + k % old);
  }
  model.bases = bases * (static_cast<float>(old) / static_cast<float>(rank));
  model.activations = std::move(activations);
}

void sow(const std::vector<Grid>& seeds, FastMnmf& model) {
  for (Index n = 0; n < std::ssize(seeds); ++n) {
    for (Index k = 0; k < model.rank(); ++k) {
      const auto seed = seeds[n].col(k % seeds[n].cols());
      model.bases.col(n * model.rank() + k).head(seed.size()) =
          (seed / seed.mean() + 0.01F) / static_cast<float>(model.rank());
    }
  }
}

// As many channels as sources, evenly spread. With many more than there are sources, most outputs
// hold only reverberation, and the first stages would fit that.
struct ArrayCore {
  explicit ArrayCore(const ArrayProblem& whole) {
    const MicrophoneSpectra& spectra = whole.spectra;
    const Index count = std::min(spectra.channels(), whole.delays.cols());
    for (Index n = 0; n < count; ++n) channels.push_back(n * spectra.channels() / count);
    if (count == spectra.channels()) return;
    problem = {{spectra.bins(), spectra.frames(), count},
               whole.power,
               whole.spacing,
               whole.delays(channels, Eigen::indexing::all),
               whole.seeds};
    for (Index index = 0; index < spectra.panels(); ++index) {
      for (Index n = 0; n < count; ++n)
        problem->spectra.panel(index, n) = spectra.panel(index, channels[n]);
    }
  }

  // Each other channel becomes an output of its own, in which all sources are alike.
  void widen(FastMnmf& model, Index all) const {
    const Index count = std::ssize(channels);
    Spectrogram diagonaliser = Spectrogram::Zero(model.diagonaliser.rows(), all * all);
    Grid gains(model.gains.rows(), model.sources() * all);
    for (Index m = 0; m < all; ++m) diagonaliser.col(m * all + m) = 1;
    for (Index n = 0; n < model.sources(); ++n) {
      const auto own = model.gains.middleCols(n * count, count);
      gains.middleCols(n * all, all).colwise() = own.rowwise().maxCoeff();
      gains.middleCols(n * all, all)(Eigen::indexing::all, channels) = own;
    }
    for (Index m = 0; m < count; ++m) {
      diagonaliser.middleCols(channels[m] * all, all)(Eigen::indexing::all, channels) =
          model.diagonaliser.middleCols(m * count, count);
    }
    model.diagonaliser = std::move(diagonaliser);
    model.gains = std::move(gains);
  }

  std::vector<Index> channels;
  std::optional<ArrayProblem> problem;  // unset if these are all
};

ArrayFit with_permutations(FastMnmf model, const ArrayProblem& problem) {
  const Index sources = model.sources();
  Spectrogram remixing = model.remixing();
  ArrayFit fit{std::move(model), std::move(remixing)};
  std::vector<Grid> powers;
  for (Index n = 0; n < sources; ++n) {
    Grid shares = Grid::Zero(problem.spectra.rows(), sources);
    shares.col(n) = 1;
    powers.emplace_back(problem.image_of(fit, shares).abs2());
  }
  fit.permutations = permutations_of(powers, problem.places);
  // The bins that only fill the last panel.
  fit.permutations.probabilities.conservativeResizeLike(
      Grid::Zero(problem.spectra.rows(), sources * sources));
  return fit;
}

ArrayFit fit_from(const ArrayProblem& whole, const ArrayCore& core, const ArrayStart& start,
                  const SeparationOptions& options, Random random, const Progress& progress) {
  const ArrayProblem& problem = core.problem ? *core.problem : whole;
  const bool learns_gains = options.method != Method::kIlrma;
  const int iterations = options.iterations.value_or(kArray.iterations);
  const Index rank = options.rank.value_or(kArray.rank);
  FastMnmf model = first_model(problem, learns_gains ? kArray.leak : kFastMnmfFloor, random);
  const auto run = [&](const MicrophoneSpectra& spectra, int first, int end) {
    for (int iteration = first; iteration < end; ++iteration) {
      progress(iteration, iterations);
      model.update(spectra, {});
      if (learns_gains && iteration % 2 == 1) model.update_gains(spectra);
    }
  };
  const std::optional<float> given = options.degrees_of_freedom;
  model.degrees_of_freedom = given.value_or(kArray.degrees_of_freedom);
  model.weights = bin_weights(problem.power, start.emphasis);
  if (start.loading) steer(problem, *start.loading, learns_gains, model);
  const bool is_seeded = !start.loading && !problem.seeds.empty();
  if (!is_seeded) run(problem.spectra, 0, iterations / 4);
  grow(model, ceil_div(rank, 2), 0.9F, random);
  if (is_seeded) sow(problem.seeds, model);
  run(problem.spectra, is_seeded ? 0 : iterations / 4, iterations * 3 / 4);

  model.degrees_of_freedom = given;
  model.weights = bin_weights(problem.power, kArray.emphasis);
  grow(model, rank, 0.3F, random);
  if (core.problem) core.widen(model, whole.spectra.channels());
  run(whole.spectra, iterations * 3 / 4, iterations);
  return with_permutations(std::move(model), whole);
}

}  // namespace

Spectrogram ArrayProblem::image_of(const ArrayFit& fit, const Grid& shares) const {
  const Spectrogram row = fit.remixing.middleCols(loudest * spectra.channels(), spectra.channels());
  const Spectrogram image = std::move(fit.model.images(spectra, shares, row)[0]);
  Spectrogram scaled(spectra.bins(), spectra.frames());
  for (Index frame = 0; frame < scaled.cols(); ++frame)
    scaled.col(frame) = (image.col(frame) * scales).head(scaled.rows());
  return scaled;
}

std::vector<ArrayFit> fit_array(const ArrayProblem& problem, const SeparationOptions& options,
                                const Progress& progress) {
  std::vector<ArrayFit> fits(options.restarts.value_or(kArrayStarts.size()));
  const ArrayCore core(problem);
  parallel_for(std::ssize(fits), progress, [&](Index n, const Progress& own) {
    fits[n] = fit_from(problem, core, kArrayStarts[n % kArrayStarts.size()], options,
                       Random(options.seed, n), own);
  });
  return fits;
}

}  // namespace stemfill
