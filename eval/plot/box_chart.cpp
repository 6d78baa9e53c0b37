#include <algorithm>
#include <array>
#include <cmath>

#include "plot/colour.h"
#include "plot/drawing.h"

namespace stemfill::plot {
namespace {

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
  svg.line(slot.level(y.position(quantile(values, 0.5))), kDark, 2.5);
  for (const double value : values) {
    if (value < first || value > last) svg.dot(at(0.5, value), colour);
  }
}

}  // namespace

void draw_panel(Svg& svg, const Box& box, const BoxChart& chart, const Legend& legend) {
  constexpr double kWidestSlot = 44;
  constexpr double kFilled = 0.8;  // of a group's room, and of a box's
  std::vector<double> all;
  for (const Series& series : chart.series) all.insert(all.end(), series.y.begin(), series.y.end());
  const Axis y = Axis::around(all, Scale::kLinear);
  svg.grid(box, y);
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

}  // namespace stemfill::plot
