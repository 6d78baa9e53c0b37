#include "stemfill/eval/score/scores.h"

#include <cmath>
#include <numeric>
#include <vector>

namespace stemfill {
namespace {

template <class Statistic>
Scores over_defined(std::span<const Scores> scores, Statistic statistic) {
  Scores result;
  for (const auto& [name, metric] : kMetricNames) {
    std::vector<double> values;
    for (const Scores& one : scores) {
      if (!std::isnan(one[metric])) values.push_back(one[metric]);
    }
    if (!values.empty()) result[metric] = statistic(values);
  }
  return result;
}

}  // namespace

std::string_view label_of(Metric metric) {
  constexpr std::array kLabels = {"SDR", "ISR", "SIR", "SAR", "SI-SDR"};
  return kLabels.at(static_cast<std::size_t>(metric));
}

Scores operator-(Scores left, const Scores& right) {
  for (const auto& [name, metric] : kMetricNames) left[metric] -= right[metric];
  return left;
}

Scores mean_scores(std::span<const Scores> scores) {
  return over_defined(scores, [](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  });
}

Scores median_scores(std::span<const Scores> scores) {
  return over_defined(scores, [](std::vector<double>& values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  });
}

}  // namespace stemfill
