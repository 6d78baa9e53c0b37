#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "plot/colour.h"
#include "plot/drawing.h"

namespace stemfill::plot {
namespace {

constexpr double kColourBarRoom = 62;
constexpr int kColourLevels = 65;

Axis colour_range(const HeatMap& map) {
  const Eigen::ArrayXXd finite = map.values.isFinite().select(map.values, 0);
  const double largest = finite.abs().maxCoeff();
  const double top = largest > 0 ? largest : 1;
  return {map.is_signed ? -top : std::min(0.0, finite.minCoeff()), top};
}

// One path for each colour keeps a matrix of thousands of cells small.
void draw_cells(Svg& svg, const Box& box, const Eigen::ArrayXXd& positions, bool is_signed) {
  std::map<std::string, std::string> paths;
  for (Index column = 0; column < positions.cols(); ++column) {
    for (Index row = 0; row < positions.rows(); ++row) {
      const double level =
          std::round(positions(row, column) * (kColourLevels - 1)) / (kColourLevels - 1);
      const Colour colour = is_signed ? diverging_colour(level) : sequential_colour(level);
      paths[std::isnan(level) ? "#bbb" : colour.hex()] +=
          fmt::format("M{} {}h1v1h-1z", column, positions.rows() - 1 - row);
    }
  }
  svg.element(fmt::format(
      R"svg(<g transform="translate({} {}) scale({:.5f} {:.5f})" shape-rendering="crispEdges">)svg",
      box.left, box.top, box.width / static_cast<double>(positions.cols()),
      box.height / static_cast<double>(positions.rows())));
  for (const auto& [colour, path] : paths) {
    svg.element(fmt::format(R"(<path fill="{}" d="{}"/>)", colour, path));
  }
  svg.element("</g>");
}

// Calls `tick(position, label)` for as many of `count` cells as leave room to read them.
void tick_cells(Index count, const std::vector<double>& names, const auto& tick) {
  constexpr Index kMostTicks = 8;
  const auto position = [&](double cell) { return (cell + 0.5) / static_cast<double>(count); };
  if (names.empty()) {
    for (const double number : Axis{0.5, static_cast<double>(count)}.ticks()) {
      if (number == std::floor(number)) tick(position(number - 1), tick_label(number));
    }
    return;
  }
  for (Index cell = 0; cell < count; cell += ceil_div(count, kMostTicks)) {
    tick(position(static_cast<double>(cell)), fmt::format("{:.3g}", names[cell]));
  }
}

}  // namespace

void draw_panel(Svg& svg, Box box, const HeatMap& map, const Legend& /*legend*/) {
  box.width -= kColourBarRoom;
  if (map.values.size() > 0) {
    const Axis range = colour_range(map);
    draw_cells(svg, box, (map.values - range.low) / (range.high - range.low), map.is_signed);
    const Box bar{box.left + box.width + 10, box.top, 10, box.height};
    draw_cells(svg, bar, Eigen::ArrayXd::LinSpaced(kColourLevels, 0, 1), map.is_signed);
    svg.bar_labels(bar, range);
  }
  tick_cells(map.values.cols(), map.x,
             [&](double at, const std::string& label) { svg.bottom_tick(box, at, label); });
  tick_cells(map.values.rows(), map.y,
             [&](double at, const std::string& label) { svg.left_tick(box, at, label); });
  svg.frame(box, map.labels.title, map.labels.x, map.labels.y);
}

}  // namespace stemfill::plot
