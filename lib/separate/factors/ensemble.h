#pragma once

#include <string>
#include <vector>

#include "separate/factors/dictionary.h"

namespace stemfill {

/// Dictionaries of the same sources, whose shares are averaged.
struct Ensemble {
  std::vector<Dictionary> members;
  /// How much of its estimate each stem keeps; empty is all. The `loudest` gets the remainder.
  Eigen::ArrayXd gains{};
  Index loudest = 0;
  /// Each member's weight in the average; empty is equal.
  std::vector<float> weights{};
  /// How much of the difference between two sources' estimates their stems keep; empty is all.
  Grid trust{};
  /// Why the result may be poor.
  std::vector<std::string> warnings{};
};

}  // namespace stemfill
