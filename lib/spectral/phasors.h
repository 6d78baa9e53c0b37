#pragma once

#include <complex>
#include <utility>

#include "stemfill/core/array.h"

namespace stemfill {

using Phasors = Eigen::ArrayXcd;

/// exp(i step n) for n from 0, by repeated multiplication. The error is about n / 10^16.
inline Phasors rotation(double step, Index count) {
  Phasors phasors(count);
  const std::complex<double> turn = std::polar(1.0, step);
  std::complex<double> phasor = 1;
  for (std::complex<double>& value : phasors) value = std::exchange(phasor, phasor * turn);
  return phasors;
}

}  // namespace stemfill
