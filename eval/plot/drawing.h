#pragma once

// How a Figure draws each kind of panel.

#include "plot/figure.h"
#include "plot/svg.h"

namespace stemfill::plot {

/// A figure's first series of each name.
using Legend = std::vector<const Series*>;

/// The place of the series' name, which chooses its colour; the legend's size if it is absent.
std::size_t place_in(const Legend& legend, const Series& series);

void draw_series(Svg& svg, std::span<const Point> points, Mark mark, const std::string& colour);

void draw_panel(Svg& svg, const Box& box, const LineChart& chart, const Legend& legend);
void draw_panel(Svg& svg, const Box& box, const BoxChart& chart, const Legend& legend);
void draw_panel(Svg& svg, Box box, const HeatMap& map, const Legend& legend);

}  // namespace stemfill::plot
