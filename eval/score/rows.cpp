#include "score/rows.h"

#include <fmt/ranges.h>

#include <cmath>

#include "io/table/records.h"

namespace stemfill {
namespace {

using RowCells = std::vector<Rows::Cell>;

std::string csv_field(const Rows::Cell& cell, std::string_view column) {
  if (const auto* name = std::get_if<std::string>(&cell)) return csv_name(*name);
  if (const auto* count = std::get_if<Index>(&cell)) return std::to_string(*count);
  const double value = std::get<double>(cell);
  if (std::isnan(value)) return "";
  const bool is_score =
      column != "time" && column != "duration" && column != "p" && column != "p_holm";
  return is_score ? fmt::format("{:.5f}", value) : fmt::format("{}", value);
}

/// Calls `visit(add, stem, summary)` for each stem, where `add(cells, scores, baseline)` makes a
/// row with those cells in the columns `own`.
Rows stem_rows(const Study& study, SystemColumn system_column, std::vector<std::string> own,
               const auto& visit) {
  const bool has_system = system_column == SystemColumn::kAlways || study.is_of_several();
  const bool has_baseline = study.has_baseline();
  const std::vector<Metric>& metrics = study.first().metrics;
  Rows rows{std::move(own)};
  rows.columns.insert(rows.columns.begin(), {"track", "stem"});
  if (has_system) rows.columns.insert(rows.columns.begin(), "system");
  rows.columns.emplace_back("variant");
  std::ranges::transform(metrics, std::back_inserter(rows.columns), metric_key);
  if (has_baseline)
    std::ranges::transform(metrics, std::back_inserter(rows.columns), improvement_key);

  for (const SystemScores& system : study.systems) {
    for (const TrackScores& track : system.tracks) {
      for (const StemScores& stem : track.summary.stems) {
        const auto add = [&](RowCells cells, const Scores& scores, const Scores& baseline) {
          cells.insert(cells.begin(), {track.name.string(), stem.name});
          if (has_system) cells.insert(cells.begin(), system.name);
          cells.emplace_back(std::string(name_of(kScoreVariantNames, track.summary.variant)));
          for (const Metric metric : metrics) cells.emplace_back(scores[metric]);
          for (const Metric metric : metrics) {
            if (has_baseline) cells.emplace_back(scores[metric] - baseline[metric]);
          }
          rows.cells.push_back(std::move(cells));
        };
        visit(add, stem, track.summary);
      }
    }
  }
  return rows;
}

}  // namespace

std::string Rows::csv() const {
  std::string text = fmt::format("{}\n", fmt::join(columns, ","));
  for (const RowCells& row : cells) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += csv_field(row[column], columns[column]);
      text += column + 1 < row.size() ? ',' : '\n';
    }
  }
  return text;
}

std::string metric_key(Metric metric) { return std::string(name_of(kMetricNames, metric)); }
std::string improvement_key(Metric metric) { return metric_key(metric) + "_improvement"; }

Rows score_rows(const Study& study, SystemColumn system_column) {
  return stem_rows(study, system_column, {"estimate"},
                   [](const auto& add, const StemScores& stem, const ScoreSummary&) {
                     add({stem.estimate.name}, stem.estimate.scores,
                         stem.baseline ? stem.baseline->scores : Scores());
                   });
}

Rows window_rows(const Study& study) {
  return stem_rows(
      study, SystemColumn::kIfSeveral, {"time", "duration"},
      [](const auto& add, const StemScores& stem, const ScoreSummary& summary) {
        const double rate = summary.shape.rate;
        for (std::size_t window = 0; window < summary.windows.size(); ++window) {
          const Interval span = summary.windows[window];
          add({static_cast<double>(span.start) / rate, static_cast<double>(span.size()) / rate},
              stem.estimate.windows[window],
              stem.baseline ? stem.baseline->windows[window] : Scores());
        }
      });
}

Rows finding_rows(const std::vector<Finding>& findings, TestColumns tests) {
  Rows rows{{"metric", "stem", "system", "versus", "tracks", "median", "median_low", "median_high",
             "mean", "mean_low", "mean_high", "p", "p_holm"}};
  for (const Finding& one : findings) {
    const auto& [median, mean] = one.averages;
    rows.cells.push_back({metric_key(one.metric), one.stem, one.system, one.versus, one.tracks,
                          median.value, median.low, median.high, mean.value, mean.low, mean.high,
                          one.p, one.holm_p});
  }
  if (tests == TestColumns::kWith) return rows;
  const auto drop_tests = [](auto& row) {
    row.resize(row.size() - 2);
    row.erase(row.begin() + 3);
  };
  drop_tests(rows.columns);
  std::ranges::for_each(rows.cells, drop_tests);
  return rows;
}

}  // namespace stemfill
