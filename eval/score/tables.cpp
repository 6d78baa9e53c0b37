#include "score/tables.h"

#include <algorithm>
#include <cmath>

namespace stemfill {
namespace {

using Cells = std::vector<std::string>;

enum class Sign : bool { kIfNegative, kAlways };

Cells header_cells(Cells cells, const std::vector<Metric>& metrics) {
  for (const Metric metric : metrics) cells.emplace_back(label_of(metric));
  return cells;
}

Cells score_cells(Cells cells, const Scores& scores, const std::vector<Metric>& metrics,
                  Sign sign) {
  for (const Metric metric : metrics) {
    const double value = scores[metric];
    cells.push_back(std::isnan(value)       ? "n/a"
                    : sign == Sign::kAlways ? fmt::format("{:+.2f}", value)
                                            : fmt::format("{:.2f}", value));
  }
  return cells;
}

std::string method_of(const ScoreSummary& summary) {
  std::string text =
      fmt::format("BSS-Eval {}, in dB", name_of(kScoreVariantNames, summary.variant));
  if (summary.is_median) {
    text += fmt::format(", median over windows of {:.4g} s",
                        static_cast<double>(summary.windows.front().size()) / summary.shape.rate);
  }
  return text;
}

/// A column beside the stems' names: how many tracks have each, or who was paired with it.
Cells second_column(const DataSetScores& results) {
  if (results.is_data_set) {
    Cells counts{"tracks"};
    for (const OverallScores& row : results.overall()) counts.push_back(std::to_string(row.tracks));
    return counts;
  }
  Cells names{"estimate"};
  bool any_differs = false;
  for (const StemScores& stem : results.tracks.front().summary.stems) {
    names.push_back(stem.estimate.name);
    any_differs |= lower_case(stem.name) != lower_case(stem.estimate.name);
  }
  return any_differs ? names : Cells();
}

ScoreTable overall_table(const DataSetScores& results, std::string title, Sign sign,
                         const auto& scores_of) {
  const std::vector<Metric>& metrics = results.tracks.front().summary.metrics;
  ScoreTable table{std::move(title), {header_cells({"stem"}, metrics)}};
  std::vector<Scores> all;
  for (const OverallScores& row : results.overall()) {
    all.push_back(scores_of(row));
    table.rows.push_back(score_cells({row.name}, all.back(), metrics, sign));
  }
  if (all.size() > 1)
    table.rows.push_back(score_cells({"(mean)"}, mean_scores(all), metrics, sign));
  if (Cells column = second_column(results); !column.empty()) {
    column.resize(table.rows.size());
    for (std::size_t row = 0; row < column.size(); ++row) {
      table.rows[row].insert(table.rows[row].begin() + 1, column[row]);
    }
    if (!results.is_data_set) table.name_columns = 2;
  }
  return table;
}

std::size_t count_characters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

}  // namespace

std::string ScoreTable::text() const {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Cells& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], count_characters(row[column]));
    }
  }
  std::string lines = title + "\n";
  for (const Cells& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string gap(widths[column] - count_characters(row[column]), ' ');
      lines += "  " + (column < name_columns ? row[column] + gap : " " + gap + row[column]);
    }
    lines += '\n';
  }
  return lines;
}

std::vector<ScoreTable> score_tables(const DataSetScores& results) {
  const std::string title = method_of(results.tracks.front().summary) +
                            (results.is_data_set ? ", median over tracks" : "");
  std::vector tables{overall_table(results, title, Sign::kIfNegative,
                                   [](const OverallScores& row) { return row.scores; })};
  if (results.has_baseline()) {
    tables.push_back(overall_table(results, "Improvement", Sign::kAlways, [](const auto& row) {
      return row.improvement.value_or(Scores());
    }));
  }
  return tables;
}

ScoreTable track_table(const DataSetScores& results) {
  const ScoreSummary& first = results.tracks.front().summary;
  ScoreTable table{method_of(first), {header_cells({"track", "stem"}, first.metrics)}, 2};
  for (const TrackScores& track : results.tracks) {
    for (const StemScores& stem : track.summary.stems) {
      table.rows.push_back(score_cells({track.name, stem.name}, stem.estimate.scores, first.metrics,
                                       Sign::kIfNegative));
    }
  }
  return table;
}

}  // namespace stemfill
