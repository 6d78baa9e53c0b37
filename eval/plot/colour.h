#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace stemfill::plot {

struct Colour {
  std::uint8_t red;
  std::uint8_t green;
  std::uint8_t blue;

  /// Such as "#1a2b3c".
  [[nodiscard]] std::string hex() const;
};

/// Near black at 0, through purple and orange, to pale yellow at 1. Lightness rises all the way, so
/// it survives grey printing. Positions outside 0 to 1 are clamped.
Colour sequential_colour(double position);

/// Red at 0, white at 0.5, blue at 1.
Colour diverging_colour(double position);

/// The colour of the `index`th line, from Okabe and Ito's palette for colour-blind readers.
Colour series_colour(std::size_t index);

}  // namespace stemfill::plot
