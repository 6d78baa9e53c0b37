#pragma once

// Line charts, box plots and heat maps, laid out in rows as one SVG figure.

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "plot/axis.h"
#include "stemfill/core/array.h"

namespace stemfill::plot {

struct Labels {
  std::string title;
  std::string x;
  std::string y;
};

enum class Mark {
  kLine,
  kDots,
  kLevel,  ///< a dashed line across the chart at each y; x is ignored
  kBox,    ///< in a BoxChart
};

/// Points that the axes cannot show are left out. Series of one name share a colour and one entry
/// in the figure's legend.
struct Series {
  std::string name;
  std::vector<double> x{};
  std::vector<double> y{};
  Mark mark = Mark::kLine;

  void add(double at, double value) {
    x.push_back(at);
    y.push_back(value);
  }
};

struct LineChart {
  Labels labels;
  std::vector<Series> series{};
  Scale x_scale = Scale::kLinear;
  Scale y_scale = Scale::kLinear;
};

/// Tukey's box plots: for each group, one of each series side by side. A point's x is the place of
/// its group. An infinite value counts as lying on the frame.
struct BoxChart {
  Labels labels;
  std::vector<std::string> groups{};
  std::vector<Series> series{};
};

struct HeatMap {
  Labels labels;
  Eigen::ArrayXXd values;  ///< the first row is drawn at the bottom; NaN is grey
  /// What each column and row stands for; empty numbers them from 1.
  std::vector<double> x{};
  std::vector<double> y{};
  /// Red below zero and blue above, in place of dark to bright.
  bool is_signed = false;
};

using Panel = std::variant<LineChart, BoxChart, HeatMap>;

struct Figure {
  std::string title;
  std::size_t columns = 1;
  std::vector<Panel> panels{};
  double panel_width = 400;  ///< in pixels

  [[nodiscard]] std::string svg() const;
};

}  // namespace stemfill::plot
