#include "restore/complete/floor_removal.h"

#include <cmath>

#include "restore/complete/tuning.h"

namespace stemfill {

Samples FlooredStems::with_levels(const Samples& changes, double trust, float doubt) const {
  using Row = Eigen::Array<double, 1, Eigen::Dynamic>;
  constexpr double kLeastTrust = 0.05;
  constexpr double kTiny = 1e-300;
  const Index last = binary.cols() - 1;
  const Waveform mixture = binary.rowwise().sum();
  Samples given(binary.rows(), binary.cols());
  Samples over_floor = given;
  Row highs = Row::Ones(binary.cols());
  for (Index n = 0; n < last; ++n) {
    const auto [low, high] = levels[n];
    given.col(n) = (high - low) * binary.col(n) + low * mixture;
    over_floor.col(n) = (high - low) * changes.col(n);
    highs[n] = high;
    highs[last] -= low;
  }
  given.col(last) = mixture - given.leftCols(last).rowwise().sum();
  over_floor.col(last) = -over_floor.leftCols(last).rowwise().sum();

  const Samples floors = given - binary.rowwise() * highs;
  const Row lost = kShrinkage.loss / (trust + kLeastTrust) * binary.square().colwise().sum();
  const Row let_in = (floors.colwise() * mixture).colwise().sum().max(kTiny);
  Row shares = 1 - (1 - trust * std::pow(1 - poorness_of(doubt), 2)) * (lost / let_in).min(1);
  if (adds_up) {
    const Row energies = floors.square().colwise().sum() + kTiny;
    shares.setConstant((shares * energies).sum() / energies.sum());
    highs.setOnes();
  }
  const Samples without_floor = (binary + changes).rowwise() * highs - given;
  return over_floor + (without_floor - over_floor).rowwise() * shares;
}

}  // namespace stemfill
