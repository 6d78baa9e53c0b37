#include "plot/figure.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "plot/colour.h"
#include "plot/drawing.h"

namespace stemfill::plot {
namespace {

constexpr double kPanelHeight = 290;
constexpr double kHeadingLine = 24;
constexpr double kLetterWidth = 7;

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

std::size_t place_in(const Legend& legend, const Series& series) {
  const auto name = [](const Series* entry) { return entry->name; };
  return std::ranges::find(legend, series.name, name) - legend.begin();
}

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
    std::visit([&](const auto& panel) { draw_panel(drawing, box, panel, legend); }, panels[i]);
  }
  return drawing.markup();
}

}  // namespace stemfill::plot
