#include "restore/complete/band_posterior.h"

#include <cmath>
#include <deque>

#include "core/conjugate_gradients.h"
#include "restore/complete/mask_likelihood.h"
#include "restore/complete/source_prior.h"
#include "restore/complete/tuning.h"

namespace stemfill {
namespace {

double dot(const Grid& a, const Grid& b) {
  return inner_product(Signal::Map(a.data(), a.size()), Signal::Map(b.data(), b.size()));
}

// The step to the least cost along a line, where the prior's part is a parabola. Newton's method
// goes on until it has passed the least, and then the secant rule takes over.
float line_search(const MaskLikelihood& likelihood, const LineDerivatives& prior) {
  constexpr int kTrials = 3;
  double step = 0;
  double below = 0;
  double slope_below = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto [first, second] = likelihood.derivatives(static_cast<float>(step));
    const double slope = first + prior.first + step * prior.second;
    if (slope < 0 || step <= below) {
      std::tie(below, slope_below) = std::pair(step, slope);
      step -= slope / (second + prior.second);
    } else {
      step -= slope * (step - below) / (slope - slope_below);
    }
  }
  return std::isfinite(step) ? static_cast<float>(step) : 0;
}

// Preconditioned nonlinear conjugate gradients, with Polak and Ribière's directions.
void climb(const SourcePrior& prior, MaskLikelihood& likelihood, int steps, Grid& signals) {
  Grid of_prior = prior.gradient(signals);
  Grid direction = Grid::Zero(signals.rows(), signals.cols());
  Grid last_gradient = direction;
  double last_energy = 1;
  for (int count = 0; count < steps; ++count) {
    Grid gradient = likelihood.gradient();
    gradient += of_prior;
    const Grid scaled = prior.precondition(gradient);
    const double energy = dot(gradient, scaled);
    if (!(energy > 0)) return;
    const double keep = std::max((energy - dot(last_gradient, scaled)) / last_energy, 0.0);
    direction = static_cast<float>(keep) * direction - scaled;
    last_gradient = std::move(gradient);
    last_energy = energy;

    const Grid image = prior.precision_times(direction);
    likelihood.aim(direction);
    const float step = line_search(likelihood, {dot(of_prior, direction), dot(image, direction)});
    likelihood.move(step);
    signals += step * direction;
    of_prior += step * image;
  }
}

// The true stems satisfy every bit of an ideal mask, and one round comes close. The bits of a poor
// mask contradict each other, and leave the estimate several times as far on their wrong side.
// A denser grid has more bits to meet with the same samples, and is further from meeting them after
// as many steps.
float doubt_from(double violation, const StftSettings& grid) {
  constexpr double kMostPoorness = 1.2;
  const double poorness =
      std::log(violation / (grid.redundancy() / 2) / kPosterior.ideal_violation) /
      std::log(kPosterior.poor_violation / kPosterior.ideal_violation);
  return kPoorDoubt * static_cast<float>(std::clamp(poorness, 0.0, kMostPoorness));
}

// Masks that contradict themselves take none of the prior's variance away. Counting less of it
// would make the prior ever surer of their errors, round by round.
float variance_left(float doubt) {
  return std::lerp(kPosterior.variance_left, 1.0F,
                   std::pow(poorness_of(doubt), kPosterior.doubt_exponent));
}

}  // namespace

BandEstimate complete_band(const MaskedBand& band, const BandOptions& options,
                           const Progress& progress) {
  const Index stems = band.stems.cols() / band.mixture.cols() + 1;
  MaskLikelihood likelihood(band.grid, band.mixture, stems, band.bits, band.floor);
  std::deque<SourcePrior> priors;
  for (const Index size : options.window_sizes) {
    priors.emplace_back(size, band.mixture, band.floor, stems, options.rank, options.seed);
  }
  const int averaged = std::min(static_cast<int>(priors.size()), options.rounds);
  const auto average = [&](Grid& mean, const Grid& value) {
    if (mean.size() == 0) mean.setZero(value.rows(), value.cols());
    mean += value / static_cast<float>(averaged);
  };

  Grid signals = band.stems;
  Grid first;
  BandEstimate estimate;
  estimate.doubt = options.doubt.value_or(0);
  for (int round = 0; round < options.rounds; ++round) {
    progress(round, options.rounds);
    SourcePrior& prior = priors[round % priors.size()];
    prior.learn(signals, variance_left(estimate.doubt));
    likelihood.begin(signals, prior.deviation(), estimate.doubt);
    climb(prior, likelihood, options.steps, signals);
    if (round == 0 && !options.doubt)
      estimate.doubt = doubt_from(likelihood.violation(), band.grid);
    if (round < averaged) average(first, signals - band.stems);
    if (round + averaged >= options.rounds) {
      average(estimate.corrections, signals - band.stems);
      average(estimate.deviation, prior.deviation());
    }
  }
  const Grid& last = estimate.corrections;
  estimate.drift = 1 - dot(first, last) / std::sqrt(dot(first, first) * dot(last, last) + 1e-20);
  return estimate;
}

}  // namespace stemfill
