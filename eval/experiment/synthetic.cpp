#include "experiment/synthetic.h"

#include "core/random.h"
#include "stemfill/factor/matrix/complete_matrix.h"

namespace stemfill::experiment {
namespace synthetic {
namespace {

constexpr Index kRows = 100;
constexpr Index kColumns = 200;
// Streams of a trial's seed, apart from those that the fits draw their starts from.
enum Stream { kFactorStream = 1 << 20, kNoiseStream, kHoleStream };

Grid draw_grid(Index rows, Index columns, Random& random, double (Random::*draw)()) {
  Grid values(rows, columns);
  for (float& value : values.reshaped()) value = static_cast<float>((random.*draw)());
  return values;
}

struct Problem {
  Eigen::ArrayXXd truth;
  Eigen::ArrayXXd noisy;
  Eigen::ArrayXXd holed;

  Problem(Noise type, double snr, double missing_rate, std::uint64_t seed)
      : truth(random_low_rank(kRows, kColumns, kTrueRank, seed).cast<double>()) {
    Random noise_random(seed, kNoiseStream);
    const Eigen::ArrayXXd noise = draw_grid(kRows, kColumns, noise_random,
                                            type == kUniform ? &Random::uniform : &Random::rayleigh)
                                      .cast<double>();
    // Equation (5.2) prints 10 log10 of a ratio of norms, but (5.1) only agrees with 20.
    const double gain = truth.matrix().norm() / noise.matrix().norm() * std::pow(10, -snr / 20);
    noisy = truth + gain * noise;
    Random hole_random(seed, kHoleStream);
    holed =
        (draw_grid(kRows, kColumns, hole_random, &Random::uniform).cast<double>() < missing_rate)
            .select(NAN, noisy);
  }

  // The generalised KL divergence, summed over the holes.
  [[nodiscard]] double error(const Eigen::ArrayXXd& target, const Eigen::ArrayXXd& filled) const {
    constexpr double kFloor = 1e-30;
    double sum = 0;
    for (Index cell = 0; cell < holed.size(); ++cell) {
      if (!std::isnan(holed(cell))) continue;
      const double fill = std::max(filled(cell), kFloor);
      sum += target(cell) * std::log(target(cell) / fill) - target(cell) + fill;
    }
    return sum;
  }
};

Sweep grid_of(const SweepOptions& options) {
  const Sweep quick{.ranks = {6, 10, 15, 20},
                    .penalties = {0.01, 0.05, 0.2, 0.5, 1.5, 30, 1e3, 1e5},
                    .snrs = {0.88, 5.99, 21.54},
                    .missing_rates = {0.2, 0.4, 0.6, 0.8},
                    .trials = 2,
                    .iterations = 500};
  const Sweep table_5_1{.ranks = evenly_spaced(6, 20, 15),
                        .penalties = thesis_penalties(),
                        .snrs = powers_of_ten(-2, 3, 40),
                        .missing_rates = evenly_spaced(0, 0.8, 20),
                        .trials = 10,
                        .iterations = 500};
  return (options.full ? table_5_1 : quick).with(options);
}

class SyntheticExperiment final : public Experiment {
 public:
  explicit SyntheticExperiment(const SweepOptions& options) : sweep_(grid_of(options)) {}

  [[nodiscard]] std::string settings() const override { return "synthetic " + sweep_.describe(); }

  [[nodiscard]] Columns columns() const override {
    return {{"noise", kNoiseNames}, {"snr_db"}, {"missing_rate"}, {"trial"},
            {"method", kFitNames},  {"rank"},   {"penalty"},      {"kl_to_truth"},
            {"kl_to_hidden"}};
  }

  // For each matrix, a job for each rank and one for the default.
  [[nodiscard]] Index jobs() const override {
    return (std::ssize(sweep_.ranks) + 1) * sweep_.trials * std::ssize(sweep_.missing_rates) *
           std::ssize(sweep_.snrs) * std::ssize(kNoiseNames);
  }

  [[nodiscard]] Cells measure(Index job, const Progress& progress) const override {
    GridPlace place(job);
    const Index rank_number = place.next(std::ssize(sweep_.ranks) + 1);
    const Index trial = place.next(sweep_.trials);
    const double missing_rate = place.next(sweep_.missing_rates);
    const double snr = place.next(sweep_.snrs);
    const auto noise = static_cast<Noise>(place.next(std::ssize(kNoiseNames)));

    MatrixOptions options{.model = {}, .needs_factors = true};
    ModelRequest& model = options.model;
    model.seed = sweep_.seed + trial;
    const Problem problem(noise, snr, missing_rate, model.seed);
    Cells cells;
    const auto add = [&](Fit fit) {
      const MatrixCompletion result = complete_matrix(problem.holed, {}, options, progress);
      const NmfOptions& nmf = result.model->nmf;
      add_cells(cells, noise, snr, missing_rate, trial, fit, nmf.rank, nmf.penalty_weight,
                problem.error(problem.truth, result.filled),
                problem.error(problem.noisy, result.filled));
    };
    if (rank_number == std::ssize(sweep_.ranks)) {
      add(kDefault);
      return cells;
    }
    model.rank = static_cast<int>(sweep_.ranks[rank_number]);
    model.iterations = sweep_.iterations;
    model.tolerance = 0;
    model.method = Method::kKl;
    add(kPlain);
    for (const Fit fit : {kCosine, kL1}) {
      model.method = fit == kCosine ? Method::kCosine : Method::kL1;
      for (const double penalty : sweep_.penalties) {
        model.penalty = penalty;
        add(fit);
      }
    }
    return cells;
  }

  [[nodiscard]] Findings interpret(const Rows& rows) const override {
    Findings findings = findings_of(rows);
    std::ranges::move(penalty_pictures(sweep_), std::back_inserter(findings.documents));
    return findings;
  }

 private:
  Sweep sweep_;
};

}  // namespace

Grid random_low_rank(Index rows, Index columns, Index rank, std::uint64_t seed) {
  Random random(seed, kFactorStream);
  return Factors{draw_grid(rows, rank, random, &Random::uniform),
                 draw_grid(rank, columns, random, &Random::uniform)}
      .product();
}

}  // namespace synthetic

std::unique_ptr<Experiment> make_synthetic(const SweepOptions& options) {
  return std::make_unique<synthetic::SyntheticExperiment>(options);
}

}  // namespace stemfill::experiment
