#pragma once

#include "stemfill/core/array.h"

namespace stemfill {

/// An odd curve that is the identity up to `knee`, and knee + room g((x - knee) / room) beyond.
struct Bend {
  /// g. The sine stays at 1 once it is there, much as polynomial soft clippers do.
  enum class Shape { kSine, kTanh };

  Shape shape = Shape::kSine;
  double knee = 0;
  double room = 0;

  [[nodiscard]] Waveform applied(Waveform x) const;
  [[nodiscard]] Waveform undone(Waveform y) const;
  /// The slope where the curve has the value `y`.
  [[nodiscard]] double slope_at(double y) const;
};

}  // namespace stemfill
