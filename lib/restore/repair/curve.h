#pragma once

// The static curves y = f(x) by which a sound may have been saturated before it clipped.

#include <vector>

#include "stemfill/core/interval.h"

namespace stemfill {

/// An odd curve that is the identity up to `knee`, and knee + room g((x - knee) / room) beyond.
struct Bend {
  /// g. The sine stays at 1 once it is there, much as polynomial soft clippers do.
  enum class Shape { kSine, kTanh };

  Shape shape = Shape::kSine;
  double knee = 0;
  double room = 0;

  [[nodiscard]] double ceiling() const { return knee + room; }
  /// The same for a sound that is `factor` times as loud.
  [[nodiscard]] Bend scaled(double factor) const { return {shape, factor * knee, factor * room}; }
  [[nodiscard]] Waveform applied(Waveform x) const;
  /// `y` is below the ceiling.
  [[nodiscard]] Waveform undone(Waveform y) const;
  /// The slope where the curve has the value `y`.
  [[nodiscard]] double slope_at(double y) const;
};

/// A chain of bends. Without any, it is the identity.
struct Curve {
  std::vector<Bend> bends;  ///< in the order in which they are undone
  double peak = 0;          ///< the highest value that they were fitted to

  [[nodiscard]] Waveform applied(Waveform x) const;
  /// What `y` has beyond the peak did not come through the curve, and is kept as it is.
  [[nodiscard]] Waveform undone(const Waveform& y) const;
};

}  // namespace stemfill
