#pragma once

// What the tests of rooms and of bleed share.

#include "separating.h"

namespace stemfill::test {

constexpr Index kTakeLength = 10 * kSeparationRate;

// Bursts of noise, each as loud and as long as it happens to be; `tilt` dulls or brightens them.
inline Samples talker(int seed, double tilt = 0, Index length = kTakeLength) {
  Samples sound = noise(length + 1, 1, seed);
  sound = (sound.topRows(length) + tilt * sound.bottomRows(length)).eval();
  Random random(seed, 1);
  for (Index start = 0; start < length;) {
    const Index size = std::min(static_cast<Index>(800 + 1600 * random.uniform()), length - start);
    sound.middleRows(start, size) *= std::pow(random.uniform(), 3) + 0.003;
    start += size;
  }
  return sound;
}

// The direct sound, and then a few echoes.
inline Samples heard_at(const Samples& source, Index delay, double gain, int seed) {
  Samples sound = Samples::Zero(source.rows(), 1);
  Random random(seed, 2);
  for (int echo = 0; echo < 6; ++echo) {
    const Index rows = source.rows() - delay;
    sound.bottomRows(rows) +=
        (echo == 0 ? gain : 0.15 * gain * random.normal()) * source.topRows(rows);
    delay += static_cast<Index>(10 + 30 * random.uniform());
  }
  return sound;
}

inline Samples panned(const Samples& left, const Samples& right) {
  return left.matrix() * Eigen::RowVector2d(1, 0.1) + right.matrix() * Eigen::RowVector2d(0.1, 1);
}

}  // namespace stemfill::test
