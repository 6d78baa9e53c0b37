#pragma once

#include <cstddef>

#include "score/energies.h"

namespace stemfill {

/// `count` samples of one channel of each signal in Energies.
struct EnergyTerms {
  const double* reference;
  const double* estimate;
  const double* target;  ///< null to skip every sum that needs a projection
  const double* explained;
  std::ptrdiff_t count;
};

void add_energies(const EnergyTerms& terms, Energies& sums);

}  // namespace stemfill
