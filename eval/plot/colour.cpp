#include "plot/colour.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace stemfill::plot {
namespace {

Colour between_stops(std::span<const Colour> stops, double position) {
  const auto last = static_cast<double>(stops.size() - 1);
  const double place = position > 0 ? std::min(position, 1.0) * last : 0;
  const double below = std::min(std::floor(place), last - 1);
  const auto mix = [&](std::uint8_t Colour::*channel) {
    const auto stop = static_cast<std::size_t>(below);
    const double value = std::lerp(stops[stop].*channel, stops[stop + 1].*channel, place - below);
    return static_cast<std::uint8_t>(std::lround(value));
  };
  return {mix(&Colour::red), mix(&Colour::green), mix(&Colour::blue)};
}

}  // namespace

std::string Colour::hex() const { return fmt::format("#{:02x}{:02x}{:02x}", red, green, blue); }

Colour sequential_colour(double position) {
  constexpr std::array<Colour, 6> kStops{
      {{4, 4, 16}, {60, 18, 110}, {142, 40, 124}, {220, 76, 96}, {252, 160, 92}, {252, 250, 190}}};
  return between_stops(kStops, position);
}

Colour diverging_colour(double position) {
  constexpr std::array<Colour, 5> kStops{
      {{170, 24, 40}, {238, 146, 114}, {248, 248, 248}, {122, 178, 214}, {30, 92, 166}}};
  return between_stops(kStops, position);
}

Colour series_colour(std::size_t index) {
  constexpr std::array<Colour, 7> kPalette{{{0, 114, 178},
                                            {213, 94, 0},
                                            {0, 158, 115},
                                            {204, 121, 167},
                                            {230, 159, 0},
                                            {86, 180, 233},
                                            {0, 0, 0}}};
  return kPalette[index % kPalette.size()];
}

}  // namespace stemfill::plot
