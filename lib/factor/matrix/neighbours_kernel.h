#pragma once

// The inner loops of regression on similar columns. Arrays are column-major.

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace stemfill {

/// The places of the `count` smallest of `distances`, in no order.
std::vector<int> nearest_places(std::span<const float> distances, std::ptrdiff_t count);

/// Columns are padded with zeros to whole groups of this many rows: the widest vector.
constexpr std::ptrdiff_t kRowGroup = 16;
/// An exact twin counts as lying at this share of the neighbours' mean squared distance.
constexpr float kTwinDistance = 0.01F;

using Ridges = std::array<float, 3>;

struct Neighbourhood {
  const float* columns;
  std::ptrdiff_t rows;  ///< a multiple of kRowGroup
  std::span<const int> neighbours;
  const float* target;
  const float* weights;  ///< of the target's cells; some are positive
};

/// For each positive ridge r, the mix Σ wₖ xₖ of the neighbours with Σ wₖ = 1 that minimises
/// |Σ wₖ dₖ|² + r Σ wₖ² |dₖ|², where dₖ is xₖ less the target, times the roots of its weights.
/// These are the weights of locally linear embedding (Roweis and Saul, 2000), with a ridge that
/// grows with distance. `mixes` is rows x 3. A mix that rounding spoils is left as it was.
void mix_neighbours(const Neighbourhood& near, const Ridges& ridges, float* mixes);

}  // namespace stemfill
