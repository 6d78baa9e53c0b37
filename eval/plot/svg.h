#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "plot/axis.h"

namespace stemfill::plot {

/// `text` made safe as the content or an attribute of an XML or HTML element.
std::string escaped(std::string_view text);

/// In pixels, with y growing downward.
struct Point {
  double x;
  double y;
};

struct Box {
  double left;
  double top;
  double width;
  double height;

  /// The point at these shares of the width and height, counted from the bottom left.
  [[nodiscard]] Point at(double across, double up) const {
    return {left + across * width, top + (1 - up) * height};
  }
  /// The ends of a line across it, at this share of the height.
  [[nodiscard]] std::array<Point, 2> level(double up) const { return {at(0, up), at(1, up)}; }
};

enum class Anchor { kStart, kMiddle, kEnd };

struct TextStyle {
  Anchor anchor = Anchor::kMiddle;
  bool is_bold = false;
  bool reads_upward = false;
};

/// A drawing on white that is valid as a file of its own and inside an HTML page.
class Svg {
 public:
  Svg(double width, double height) : width_(width), height_(height) {}

  void rectangle(const Box& box, std::string_view fill, std::string_view stroke);
  void line(std::span<const Point> points, std::string_view stroke, double width = 1,
            bool is_dashed = false);
  void dot(Point centre, std::string_view fill);
  /// `at` is half way up the letters.
  void text(Point at, std::string_view words, const TextStyle& style = {});
  /// An element that fills `box`, with more `attributes`.
  void place(std::string_view name, const Box& box, std::string_view attributes);
  /// Any other element, already escaped.
  void element(std::string_view markup) { body_.append(markup).push_back('\n'); }

  /// A labelled tick below or beside `box`, at this share of its width or height.
  void bottom_tick(const Box& box, double across, std::string_view label);
  void left_tick(const Box& box, double up, std::string_view label);
  void bottom_ticks(const Box& box, const Axis& x, int count = 5);
  /// Ticks on the left, each with a faint line across `box`.
  void grid(const Box& box, const Axis& y);
  /// The numbers beside a colour bar.
  void bar_labels(const Box& bar, const Axis& scale);
  /// The outline of `box`, with a title above and the axes' names outside the ticks.
  void frame(const Box& box, std::string_view title, std::string_view x_name,
             std::string_view y_name);

  [[nodiscard]] std::string markup() const;

 private:
  double width_;
  double height_;
  std::string body_;
};

}  // namespace stemfill::plot
