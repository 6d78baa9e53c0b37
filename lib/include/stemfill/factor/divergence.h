#pragma once

namespace stemfill {

/// How far a model value y is from a data value x.
enum class Divergence {
  kKl,            ///< x log(x / y) - x + y
  kItakuraSaito,  ///< x / y - log(x / y) - 1
  kEuclidean,     ///< (x - y)^2 / 2
  kStudentT,      ///< (1 + v / 2) log((v + 2 x / y) / (v + 2)) - log(x / y), v degrees of freedom
};

}  // namespace stemfill
