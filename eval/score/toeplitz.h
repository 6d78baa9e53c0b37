#pragma once

#include "stemfill/core/array.h"
#include "stemfill/core/progress.h"

namespace stemfill {

/// The energies alone take half of the work.
enum class Solve : bool { kEnergies, kFilters };

struct ToeplitzSolution {
  Eigen::ArrayXXd filters;   ///< c, one column for each right-hand side d; only for kFilters
  Eigen::ArrayXd explained;  ///< cᵀd, the energy of each projection
};

/// Solves the normal equations G c = d, where G is the symmetric block Toeplitz matrix whose first
/// block column is `gram`, and each column of `targets` is a d.
///
/// For M channels and L taps, the Schur algorithm takes about M³L² operations and M²L numbers,
/// against M³L³ and M²L² for a Cholesky factorisation, and is as stable. G may be singular: a
/// ridge at the level of its rounding errors picks one of the solutions, which all give the same
/// projection.
ToeplitzSolution solve_toeplitz(const Eigen::ArrayXXd& gram, const Eigen::ArrayXXd& targets,
                                Solve wanted, const Progress& progress = {});

}  // namespace stemfill
