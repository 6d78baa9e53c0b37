#include "spectral/masks.h"

#include <limits>

namespace stemfill {

std::vector<Grid> binary_masks(const std::vector<Grid>& powers) {
  Grid largest = powers.front();
  for (const Grid& power : powers) largest = largest.max(power);
  Grid unclaimed = Grid::Ones(largest.rows(), largest.cols());
  std::vector<Grid> masks;
  for (const Grid& power : powers) {
    unclaimed -= masks.emplace_back(unclaimed * (power == largest).cast<float>());
  }
  return masks;
}

std::vector<Grid> wiener_masks(const std::vector<Grid>& powers) {
  constexpr float kTiny = std::numeric_limits<float>::min();
  Grid total = Grid::Zero(powers.front().rows(), powers.front().cols());
  for (const Grid& power : powers) total += power + kTiny;
  std::vector<Grid> masks;
  masks.reserve(powers.size());
  for (const Grid& power : powers) masks.emplace_back((power + kTiny) / total);
  return masks;
}

}  // namespace stemfill
