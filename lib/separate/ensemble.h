#pragma once

#include <string>
#include <vector>

#include "separate/dictionary.h"

namespace stemfill {

/// Dictionaries of the same sources, whose shares are averaged.
struct Ensemble {
  std::vector<Dictionary> members;
  /// How much of its estimate each stem keeps; empty is all. The `loudest` gets the remainder.
  Eigen::ArrayXd gains{};
  Index loudest = 0;
  /// Why the result may be poor.
  std::vector<std::string> warnings{};
};

}  // namespace stemfill
