#pragma once

#include <algorithm>
#include <type_traits>

#include "stemfill/core/array.h"

namespace stemfill {

/// Sums short runs in the arrays' own precision and the runs in double, so that the rounding error
/// does not grow with the length.
template <class Vector>
double inner_product(const Vector& a, const Vector& b) {
  constexpr Index kRun = 2048;
  double sum = 0;
  for (Index start = 0; start < a.size(); start += kRun) {
    const Index count = std::min(kRun, a.size() - start);
    sum += (a.segment(start, count) * b.segment(start, count)).sum();
  }
  return sum;
}

/// At most `steps` of preconditioned conjugate gradients on A x = b (Nocedal and Wright, 2006,
/// algorithm 5.3). `apply` is A, `precondition` M^-1, both symmetric positive definite; `solution`
/// is x, and `residual` r = b - A x. Stops early once r' M^-1 r is down to `enough`.
template <class Vector, class Apply, class Precondition>
void conjugate_gradients(const Apply& apply, const Precondition& precondition,
                         std::type_identity_t<Vector> residual, int steps, Vector& solution,
                         double enough = 0) {
  using Real = typename Vector::Scalar;
  Vector direction = Vector::Zero(solution.size());
  double previous = 1;
  for (int step = 0; step < steps; ++step) {
    const Vector scaled = precondition(residual);
    const double energy = inner_product(residual, scaled);
    if (!(energy > enough)) return;
    direction = scaled + static_cast<Real>(energy / previous) * direction;
    const Vector image = apply(direction);
    const double curvature = inner_product(direction, image);
    if (!(curvature > 0)) return;  // only rounding errors are left
    const auto distance = static_cast<Real>(energy / curvature);
    solution += distance * direction;
    residual -= distance * image;
    previous = energy;
  }
}

}  // namespace stemfill
