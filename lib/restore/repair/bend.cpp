#include "restore/repair/bend.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace stemfill {

Waveform Bend::applied(Waveform x) const {
  for (double& value : x) {
    const double rest = (std::abs(value) - knee) / room;
    if (rest <= 0) continue;
    const double bent =
        shape == Shape::kSine ? std::sin(std::min(rest, std::numbers::pi / 2)) : std::tanh(rest);
    value = std::copysign(knee + room * bent, value);
  }
  return x;
}

Waveform Bend::undone(Waveform y) const {
  for (double& value : y) {
    if (std::abs(value) <= knee) continue;
    const double rest = (std::abs(value) - knee) / room;
    const double straight =
        shape == Shape::kSine ? std::asin(rest) : std::log((1 + rest) / (1 - rest)) / 2;
    value = std::copysign(knee + room * straight, value);
  }
  return y;
}

double Bend::slope_at(double y) const {
  const double rest = std::max(std::abs(y) - knee, 0.0) / room;
  return shape == Shape::kSine ? std::sqrt(1 - rest * rest) : 1 - rest * rest;
}

}  // namespace stemfill
