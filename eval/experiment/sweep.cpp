#include "experiment/sweep.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/numbers.h"
#include "stemfill/core/error.h"
#include "stemfill/factor/nmf.h"

namespace stemfill::experiment {
namespace {

constexpr int kMostTrials = 1000;
constexpr double kMostGridPoints = 2e7;

void choose_values(Values& values, const Values& given, std::string_view option, double low,
                   double high) {
  if (given.empty()) return;
  if (values.empty())
    throw UsageError("{} does not apply to this experiment; leave it out", option);
  for (const double value : given) require_range(option, value, low, high);
  values = given;
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace

Sweep Sweep::with(const SweepOptions& options) const {
  Sweep sweep = *this;
  choose_values(sweep.ranks, options.ranks, "`rank`", 1, kMaxRank);
  choose_values(sweep.penalties, options.penalties, "`penalty`", 1e-12, 1e12);
  choose_values(sweep.snrs, options.snrs, "`snr`", -100, 1000);
  choose_values(sweep.missing_rates, options.missing_rates, "`missing`", 0, 0.99);
  choose_values(sweep.degrees_of_freedom, options.degrees_of_freedom, "`nu`", 1e-3, 1e9);
  for (const double rank : sweep.ranks) {
    if (rank != std::floor(rank)) throw UsageError("`rank` is {}, but must be whole", rank);
  }
  sweep.trials = options.trials.value_or(trials);
  if (options.iterations) sweep.iterations = options.iterations;
  sweep.seed = options.seed;
  require_range("`trials`", sweep.trials, 1, kMostTrials);
  require_range("`iterations`", sweep.iterations.value_or(1), 1, kMaxIterations);

  double points = sweep.trials;
  for (const Values* axis : {&sweep.ranks, &sweep.penalties, &sweep.snrs, &sweep.missing_rates}) {
    points *= static_cast<double>(std::max<std::size_t>(axis->size(), 1));
  }
  if (points > kMostGridPoints) {
    throw UsageError("the grid has {:.0f} points, but the limit is {:.0f}; run it in parts", points,
                     kMostGridPoints);
  }
  return sweep;
}

std::string Sweep::describe() const {
  return fmt::format(
      "ranks [{}] penalties [{}] snrs [{}] missing [{}] nu [{}] trials {} "
      "iterations {} seed {}",
      fmt::join(ranks, " "), fmt::join(penalties, " "), fmt::join(snrs, " "),
      fmt::join(missing_rates, " "), fmt::join(degrees_of_freedom, " "), trials,
      iterations ? std::to_string(*iterations) : "default", seed);
}

Values evenly_spaced(double first, double last, int count) {
  Values values(count);
  for (int i = 0; i < count; ++i) values[i] = first + (last - first) * i / (count - 1);
  return values;
}

Values powers_of_ten(double first, double last, int count) {
  Values values = evenly_spaced(first, last, count);
  // Rounded to six digits, so that every machine gets the very same numbers.
  for (double& value : values)
    value = *parse_number<double>(fmt::format("{:.6g}", std::pow(10, value)));
  return values;
}

Values thesis_penalties() { return powers_of_ten(-3, 5, 40); }

}  // namespace stemfill::experiment
