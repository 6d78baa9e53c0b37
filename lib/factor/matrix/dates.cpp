#include "factor/matrix/dates.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace stemfill {
namespace {

constexpr std::chrono::sys_days kFirstDay = std::chrono::year(1900) / 1 / 1;
constexpr double kFirstDate = 19000101;
constexpr double kLastDate = 20991231;

}  // namespace

bool holds_dates(const Eigen::Ref<const Eigen::ArrayXd>& values,
                 const Eigen::Ref<const Eigen::ArrayXf>& weights) {
  for (Index row = 0; row < values.size(); ++row) {
    if (weights[row] > 0 && date_of(days_of(values[row])) != values[row]) return false;
  }
  return (weights > 0).any();
}

double days_of(double date) {
  const auto digits = static_cast<int>(std::lround(std::clamp(date, kFirstDate, kLastDate)));
  const auto month = std::chrono::year(digits / 10000) / std::clamp(digits / 100 % 100, 1, 12);
  const auto last = static_cast<int>(static_cast<unsigned>((month / std::chrono::last).day()));
  const std::chrono::sys_days day = month / std::clamp(digits % 100, 1, last);
  return static_cast<double>((day - kFirstDay).count());
}

double date_of(double days) {
  const std::chrono::year_month_day date = kFirstDay + std::chrono::days(std::lround(days));
  return 10000.0 * static_cast<int>(date.year()) + 100.0 * static_cast<unsigned>(date.month()) +
         static_cast<unsigned>(date.day());
}

}  // namespace stemfill
