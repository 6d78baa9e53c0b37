#include "plot/figure.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "plot/colour.h"
#include "plot/svg.h"

namespace stemfill::plot {
namespace {

constexpr double kPanelHeight = 290;
constexpr double kHeadingLine = 24;
constexpr double kLetterWidth = 7;
constexpr double kColourBarRoom = 62;
constexpr int kColourLevels = 65;
constexpr std::size_t kMostMarkedPoints = 25;

using Legend = std::vector<const Series*>;

std::size_t place_in(const Legend& legend, const Series& series) {
  const auto name = [](const Series* entry) { return entry->name; };
  return std::ranges::find(legend, series.name, name) - legend.begin();
}

Legend legend_of(const std::vector<Panel>& panels) {
  Legend legend;
  for (const Panel& panel : panels) {
    const auto* lines = std::get_if<LineChart>(&panel);
    const auto* boxes = std::get_if<BoxChart>(&panel);
    if (lines == nullptr && boxes == nullptr) continue;
    for (const Series& series : lines != nullptr ? lines->series : boxes->series) {
      if (place_in(legend, series) == legend.size()) legend.push_back(&series);
    }
  }
  return legend;
}

void draw_series(Svg& svg, std::span<const Point> points, Mark mark, const std::string& colour) {
  if (mark != Mark::kDots)
    svg.line(points, colour, mark == Mark::kBox ? 10 : 1.8, mark == Mark::kLevel);
  if (mark == Mark::kDots || (mark == Mark::kLine && points.size() <= kMostMarkedPoints)) {
    for (const Point& point : points) svg.dot(point, colour);
  }
}

void draw_chart(Svg& svg, const Box& box, const LineChart& chart, const Legend& legend) {
  std::vector<double> all_x;
  std::vector<double> all_y;
  for (const Series& series : chart.series) {
    if (series.mark != Mark::kLevel) all_x.insert(all_x.end(), series.x.begin(), series.x.end());
    all_y.insert(all_y.end(), series.y.begin(), series.y.end());
  }
  const Axis x = Axis::around(all_x, chart.x_scale);
  const Axis y = Axis::around(all_y, chart.y_scale);
  const auto level = [&](double value) {
    return std::array{box.at(0, y.position(value)), box.at(1, y.position(value))};
  };
  for (const double tick : y.ticks()) svg.line(level(tick), "#e6e6e6");
  for (const Series& series : chart.series) {
    const std::string colour = series_colour(place_in(legend, series)).hex();
    std::vector<Point> points;
    for (std::size_t i = 0; i < series.y.size(); ++i) {
      if (!y.can_show(series.y[i])) continue;
      if (series.mark == Mark::kLevel) {
        draw_series(svg, level(series.y[i]), series.mark, colour);
      } else if (x.can_show(series.x[i])) {
        points.push_back(box.at(x.position(series.x[i]), y.position(series.y[i])));
      }
    }
    if (!points.empty()) draw_series(svg, points, series.mark, colour);
  }
  svg.ticks(box, x, y);
  svg.frame(box, chart.labels.title, chart.labels.x, chart.labels.y);
}

/// Between the two nearest of the `sorted` values, as NumPy has it.
double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - std::floor(place));
}

/// One box plot, as wide as `slot`, whose height is that of the axis.
void draw_box(Svg& svg, const Box& slot, const Axis& y, std::vector<double> values,
              const std::string& colour) {
  constexpr double kWhiskerReach = 1.5;
  constexpr std::string_view kDark = "#222";
  if (values.empty()) return;
  std::ranges::sort(values);
  const auto at = [&](double across, double value) { return slot.at(across, y.position(value)); };
  const double low = quantile(values, 0.25);
  const double high = quantile(values, 0.75);
  const double first = *std::ranges::lower_bound(values, low - kWhiskerReach * (high - low));
  const double last =
      *std::prev(std::ranges::upper_bound(values, high + kWhiskerReach * (high - low)));
  svg.line(std::array{at(0.5, first), at(0.5, low)}, kDark);
  svg.line(std::array{at(0.5, high), at(0.5, last)}, kDark);
  svg.rectangle({slot.left, at(0, high).y, slot.width, at(0, low).y - at(0, high).y}, colour + "b0",
                kDark);
  const double median = quantile(values, 0.5);
  svg.line(std::array{at(0, median), at(1, median)}, kDark, 2.5);
  for (const double value : values) {
    if (value < first || value > last) svg.dot(at(0.5, value), colour);
  }
}

void draw_box_chart(Svg& svg, const Box& box, const BoxChart& chart, const Legend& legend) {
  constexpr double kWidestSlot = 44;
  constexpr double kFilled = 0.8;  // of a group's room, and of a box's
  std::vector<double> all;
  for (const Series& series : chart.series) all.insert(all.end(), series.y.begin(), series.y.end());
  const Axis y = Axis::around(all, Scale::kLinear);
  for (const double tick : y.ticks()) {
    svg.line(std::array{box.at(0, y.position(tick)), box.at(1, y.position(tick))}, "#e6e6e6");
    svg.left_tick(box, y.position(tick), tick_label(tick));
  }
  const auto groups = static_cast<double>(chart.groups.size());
  const auto count = static_cast<double>(chart.series.size());
  const double pitch = std::min(kWidestSlot, kFilled * box.width / groups / count);
  for (std::size_t group = 0; group < chart.groups.size(); ++group) {
    const double centre = (static_cast<double>(group) + 0.5) / groups;
    svg.bottom_tick(box, centre, chart.groups[group]);
    double left = box.at(centre, 0).x - pitch * (count - 1 + kFilled) / 2;
    for (const Series& series : chart.series) {
      std::vector<double> values;
      for (std::size_t i = 0; i < series.y.size(); ++i) {
        if (series.x[i] == static_cast<double>(group) && !std::isnan(series.y[i]))
          values.push_back(std::clamp(series.y[i], y.low, y.high));  // infinities lie on the frame
      }
      draw_box(svg, {left, box.top, kFilled * pitch, box.height}, y, std::move(values),
               series_colour(place_in(legend, series)).hex());
      left += pitch;
    }
  }
  svg.frame(box, chart.labels.title, chart.labels.x, chart.labels.y);
}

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

void draw_heat_map(Svg& svg, Box box, const HeatMap& map) {
  box.width -= kColourBarRoom;
  if (map.values.size() > 0) {
    const Axis range = colour_range(map);
    draw_cells(svg, box, (map.values - range.low) / (range.high - range.low), map.is_signed);
    const Box bar{box.left + box.width + 10, box.top, 10, box.height};
    draw_cells(svg, bar, Eigen::ArrayXd::LinSpaced(kColourLevels, 0, 1), map.is_signed);
    for (const double value : range.ticks()) {
      svg.text(bar.at(1.4, range.position(value)), tick_label(value), {.anchor = Anchor::kStart});
    }
  }
  tick_cells(map.values.cols(), map.x,
             [&](double at, const std::string& label) { svg.bottom_tick(box, at, label); });
  tick_cells(map.values.rows(), map.y,
             [&](double at, const std::string& label) { svg.left_tick(box, at, label); });
  svg.frame(box, map.labels.title, map.labels.x, map.labels.y);
}

// Where each entry of the legend starts, wrapped to `width`.
std::vector<Point> legend_places(const Legend& legend, double width) {
  constexpr double kMargin = 20;
  std::vector<Point> places;
  Point next{kMargin, 1.7 * kHeadingLine};
  for (const Series* series : legend) {
    const double length = 48 + kLetterWidth * static_cast<double>(series->name.size());
    if (next.x + length > width && next.x > kMargin) next = {kMargin, next.y + kHeadingLine};
    places.push_back(next);
    next.x += length;
  }
  return places;
}

}  // namespace

std::string Figure::svg() const {
  const double title_width = 40 + 1.1 * kLetterWidth * static_cast<double>(title.size());
  const double width = std::max(panel_width * static_cast<double>(columns), std::ceil(title_width));
  const Legend legend = legend_of(panels);
  const std::vector<Point> places = legend_places(legend, width);
  const double top = std::ceil(places.empty() ? 1.2 * kHeadingLine : places.back().y + 12);
  const auto rows = static_cast<double>(ceil_div(std::ssize(panels), static_cast<Index>(columns)));

  Svg drawing(width, top + rows * kPanelHeight);
  drawing.text({20, 0.7 * kHeadingLine}, title, {.anchor = Anchor::kStart, .is_bold = true});
  for (std::size_t i = 0; i < legend.size(); ++i) {
    const auto [x, y] = places[i];
    draw_series(drawing, std::array{Point{x, y}, Point{x + 22, y}}, legend[i]->mark,
                series_colour(i).hex());
    drawing.text({x + 30, y}, legend[i]->name, {.anchor = Anchor::kStart});
  }
  for (std::size_t i = 0; i < panels.size(); ++i) {
    const std::size_t row = i / columns;
    const Box box{static_cast<double>(i % columns) * panel_width + 70,
                  top + static_cast<double>(row) * kPanelHeight + 30, panel_width - 86,
                  kPanelHeight - 78};
    if (const auto* chart = std::get_if<LineChart>(&panels[i])) {
      draw_chart(drawing, box, *chart, legend);
    } else if (const auto* boxes = std::get_if<BoxChart>(&panels[i])) {
      draw_box_chart(drawing, box, *boxes, legend);
    } else {
      draw_heat_map(drawing, box, std::get<HeatMap>(panels[i]));
    }
  }
  return drawing.markup();
}

}  // namespace stemfill::plot
