#pragma once

// The values that an experiment runs through.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "stemfill/core/array.h"

namespace stemfill::experiment {

using Values = std::vector<double>;

/// What is left empty comes from the experiment's own grid.
struct SweepOptions {
  /// The paper's grid, in place of one that takes minutes.
  bool full = false;
  Values ranks;
  Values penalties;
  Values snrs;  ///< dB
  Values missing_rates;
  Values degrees_of_freedom;
  std::optional<int> trials;
  std::optional<int> iterations;
  /// That of the first trial; the others count on from it.
  std::uint64_t seed = 0;
};

/// A grid with nothing left open. An experiment leaves empty what it does not vary.
struct Sweep {
  Values ranks{};
  Values penalties{};
  Values snrs{};
  Values missing_rates{};
  Values degrees_of_freedom{};
  int trials = 1;
  std::optional<int> iterations{};  ///< unset: each method's own
  std::uint64_t seed = 0;

  /// This with what `options` set, sorted and without repeats. Throws a UsageError if a value is
  /// out of range, or is given for something that the experiment does not vary.
  [[nodiscard]] Sweep with(const SweepOptions& options) const;
  [[nodiscard]] std::string describe() const;
};

Values evenly_spaced(double first, double last, int count);
/// The thesis's 40 penalty weights, from 1e-3 to 1e5.
Values thesis_penalties();
/// 10 to the power of each of evenly_spaced().
Values powers_of_ten(double first, double last, int count);

/// Reads a job's number as a place in a grid, one axis after another.
class GridPlace {
 public:
  explicit GridPlace(Index job) : rest_(job) {}

  Index next(Index count) { return std::exchange(rest_, rest_ / count) % count; }
  double next(const Values& values) { return values[next(std::ssize(values))]; }

 private:
  Index rest_;
};

}  // namespace stemfill::experiment
