#include "plot/axis.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace stemfill::plot {
namespace {

// The multiples of 1, 2 or 5 times a power of ten, at least `least_step` apart, from low to high.
std::vector<double> round_values(double low, double high, double least_step) {
  const double decade = std::pow(10, std::floor(std::log10(least_step)));
  double step = 10 * decade;
  for (const double multiple : {5, 2, 1}) {
    if (multiple * decade >= least_step) step = multiple * decade;
  }
  constexpr double kRounding = 1e-9;
  std::vector<double> values;
  const auto last = std::llround(std::floor(high / step + kRounding));
  for (auto i = std::llround(std::ceil(low / step - kRounding)); i <= last; ++i) {
    values.push_back(static_cast<double>(i) * step);
  }
  return values;
}

}  // namespace

Axis Axis::around(std::span<const double> values, Scale scale) {
  constexpr double kMargin = 0.05;
  constexpr double kNarrowest = 1e-6;
  const bool is_log = scale == Scale::kLog;
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const double value : values) {
    if (!Axis{.scale = scale}.can_show(value)) continue;
    low = std::min(low, is_log ? std::log10(value) : value);
    high = std::max(high, is_log ? std::log10(value) : value);
  }
  if (low > high) low = high = 0;
  const double size = std::max(std::abs(low), std::abs(high));
  const double margin = high - low > kNarrowest * size ? kMargin * (high - low) : 0.5 + size / 10;
  if (is_log) return {std::pow(10, low - margin), std::pow(10, high + margin), scale};
  return {low - margin, high + margin, scale};
}

bool Axis::can_show(double value) const {
  return std::isfinite(value) && (scale == Scale::kLinear || value > 0);
}

double Axis::position(double value) const {
  if (scale == Scale::kLog) return std::log(value / low) / std::log(high / low);
  return (value - low) / (high - low);
}

std::vector<double> Axis::ticks(int count) const {
  if (!(high > low)) return {};
  const double least_share = 0.7 / count;
  if (scale == Scale::kLinear || high < 5 * low) {
    return round_values(low, high, least_share * (high - low));
  }
  const double decades = std::log10(high / low);
  const bool is_short = 3 * decades <= count + 2;
  std::vector<double> values;
  for (const double power :
       round_values(std::log10(low) - 1, std::log10(high), std::max(1.0, least_share * decades))) {
    for (const double multiple : {1, 2, 5}) {
      const double value = multiple * std::pow(10, power);
      if ((multiple == 1 || is_short) && low <= value && value <= high) values.push_back(value);
    }
  }
  return values;
}

std::string tick_label(double value) {
  std::string label = fmt::format("{:.5g}", value);
  if (const std::size_t at = label.find('e'); at != std::string::npos) {
    label = fmt::format("{}e{}", label.substr(0, at), std::stoi(label.substr(at + 1)));
  }
  return label;
}

}  // namespace stemfill::plot
