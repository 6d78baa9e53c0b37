#include "plot/svg.h"

#include <fmt/format.h>

#include <array>

#include "io/text.h"

namespace stemfill::plot {
namespace {

constexpr std::string_view kInk = "#333";
constexpr std::string_view kGridColour = "#e6e6e6";
constexpr double kTickLength = 4;

}  // namespace

std::string escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "&<>\"'";
  constexpr std::array<std::string_view, 5> kEntities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string safe;
  for (const char letter : as_utf8(text)) {  // one stray byte would spoil a whole SVG file
    if (const std::size_t special = kSpecial.find(letter); special != std::string_view::npos) {
      safe += kEntities[special];
    } else {
      // XML has no way to write most control characters.
      safe += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return safe;
}

void Svg::place(std::string_view name, const Box& box, std::string_view attributes) {
  element(fmt::format(R"(<{} x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" {}/>)", name,
                      box.left, box.top, box.width, box.height, attributes));
}

void Svg::rectangle(const Box& box, std::string_view fill, std::string_view stroke) {
  place("rect", box, fmt::format(R"(fill="{}" stroke="{}")", fill, stroke));
}

void Svg::line(std::span<const Point> points, std::string_view stroke, double width,
               bool is_dashed) {
  std::string path;
  for (const Point& point : points) path += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
  element(fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="{}"{}/>)",
                      path, stroke, width, is_dashed ? R"( stroke-dasharray="6 4")" : ""));
}

void Svg::dot(Point centre, std::string_view fill) {
  element(fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.8" fill="{}"/>)", centre.x, centre.y,
                      fill));
}

void Svg::text(Point at, std::string_view words, const TextStyle& style) {
  constexpr std::array<std::string_view, 3> kAnchors{"start", "middle", "end"};
  element(fmt::format(
      R"svg(<text transform="translate({:.1f} {:.1f}){}" y="4" text-anchor="{}"{}>{}</text>)svg",
      at.x, at.y, style.reads_upward ? " rotate(-90)" : "",
      kAnchors[static_cast<int>(style.anchor)], style.is_bold ? R"( font-weight="bold")" : "",
      escaped(words)));
}

void Svg::bottom_tick(const Box& box, double across, std::string_view label) {
  const Point at = box.at(across, 0);
  line(std::array{at, Point{at.x, at.y + kTickLength}}, kInk);
  text({at.x, at.y + kTickLength + 9}, label);
}

void Svg::left_tick(const Box& box, double up, std::string_view label) {
  const Point at = box.at(0, up);
  line(std::array{at, Point{at.x - kTickLength, at.y}}, kInk);
  text({at.x - kTickLength - 3, at.y}, label, {.anchor = Anchor::kEnd});
}

void Svg::bottom_ticks(const Box& box, const Axis& x, int count) {
  for (const double value : x.ticks(count)) bottom_tick(box, x.position(value), tick_label(value));
}

void Svg::grid(const Box& box, const Axis& y) {
  for (const double value : y.ticks()) {
    line(box.level(y.position(value)), kGridColour);
    left_tick(box, y.position(value), tick_label(value));
  }
}

void Svg::bar_labels(const Box& bar, const Axis& scale) {
  for (const double value : scale.ticks()) {
    text(bar.at(1.4, scale.position(value)), tick_label(value), {.anchor = Anchor::kStart});
  }
}

void Svg::frame(const Box& box, std::string_view title, std::string_view x_name,
                std::string_view y_name) {
  rectangle(box, "none", kInk);
  const Point centre = box.at(0.5, 0.5);
  text({centre.x, box.top - 12}, title, {.is_bold = true});
  text({centre.x, box.top + box.height + 32}, x_name);
  text({box.left - 54, centre.y}, y_name, {.reads_upward = true});
}

std::string Svg::markup() const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="sans-serif" font-size="12" fill="{2}">)"
      "\n"
      R"(<rect width="{0}" height="{1}" fill="#fff"/>)"
      "\n{3}</svg>\n",
      width_, height_, kInk, body_);
}

}  // namespace stemfill::plot
