#include "plot/colour.h"
#include "plot/drawing.h"

namespace stemfill::plot {

void draw_series(Svg& svg, std::span<const Point> points, Mark mark, const std::string& colour) {
  constexpr std::size_t kMostMarkedPoints = 25;
  if (mark != Mark::kDots)
    svg.line(points, colour, mark == Mark::kBox ? 10 : 1.8, mark == Mark::kLevel);
  if (mark == Mark::kDots || (mark == Mark::kLine && points.size() <= kMostMarkedPoints)) {
    for (const Point& point : points) svg.dot(point, colour);
  }
}

void draw_panel(Svg& svg, const Box& box, const LineChart& chart, const Legend& legend) {
  std::vector<double> all_x;
  std::vector<double> all_y;
  for (const Series& series : chart.series) {
    if (series.mark != Mark::kLevel) all_x.insert(all_x.end(), series.x.begin(), series.x.end());
    all_y.insert(all_y.end(), series.y.begin(), series.y.end());
  }
  const Axis x = Axis::around(all_x, chart.x_scale);
  const Axis y = Axis::around(all_y, chart.y_scale);
  svg.grid(box, y);
  for (const Series& series : chart.series) {
    const std::string colour = series_colour(place_in(legend, series)).hex();
    std::vector<Point> points;
    for (std::size_t i = 0; i < series.y.size(); ++i) {
      if (!y.can_show(series.y[i])) continue;
      if (series.mark == Mark::kLevel) {
        draw_series(svg, box.level(y.position(series.y[i])), series.mark, colour);
      } else if (x.can_show(series.x[i])) {
        points.push_back(box.at(x.position(series.x[i]), y.position(series.y[i])));
      }
    }
    if (!points.empty()) draw_series(svg, points, series.mark, colour);
  }
  svg.bottom_ticks(box, x);
  svg.frame(box, chart.labels.title, chart.labels.x, chart.labels.y);
}

}  // namespace stemfill::plot
