#include "restore/complete/power_floor.h"

#include <cmath>

#include "restore/complete/tuning.h"
#include "spectral/smoothing.h"

namespace stemfill {
namespace {

constexpr float kStepsInReach = 4;

}  // namespace

PowerFloor::PowerFloor(const Grid& mixture, double rate)
    : step_(std::max<Index>(std::lround(kPosterior.level_reach * rate / kStepsInReach), 1)) {
  const Signal powers = mixture.square().rowwise().mean();
  const Grid means = Grid::NullaryExpr(1, ceil_div(powers.size(), step_), [&](Index n) {
    return Interval{n * step_, (n + 1) * step_}.within({0, powers.size()}).of(powers).mean();
  });
  floors_ =
      kPosterior.floor * (gaussian_smoothed(means, 0, kStepsInReach) + kPosterior.least_level);
}

PowerFloor::Row PowerFloor::in_frames(const Stft& stft) const {
  const StftSettings& grid = stft.settings();
  return stft.window().square().sum() * Row::NullaryExpr(stft.frames(), [&](Index frame) {
           const Index centre = frame * grid.hop + grid.offset;
           return floors_[std::clamp<Index>(centre / step_, 0, floors_.size() - 1)];
         });
}

}  // namespace stemfill
