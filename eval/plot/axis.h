#pragma once

#include <span>
#include <string>
#include <vector>

namespace stemfill::plot {

enum class Scale { kLinear, kLog };

/// A range of values laid along a line.
struct Axis {
  double low = 0;
  double high = 1;
  Scale scale = Scale::kLinear;

  /// Just wider than those of `values` that the scale can show.
  static Axis around(std::span<const double> values, Scale scale);

  /// Whether the value is finite and, on a logarithmic axis, positive.
  [[nodiscard]] bool can_show(double value) const;
  /// 0 at `low`, 1 at `high`.
  [[nodiscard]] double position(double value) const;
  /// About `count` round values in the range.
  [[nodiscard]] std::vector<double> ticks(int count = 5) const;
};

/// A number as short as a tick label should be.
std::string tick_label(double value);

}  // namespace stemfill::plot
