#include "score/tables.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "score/stem_names.h"

namespace stemfill {
namespace {

using Cells = std::vector<std::string>;

enum class Sign : bool { kIfNegative, kAlways };

Cells header_cells(Cells cells, const std::vector<Metric>& metrics) {
  for (const Metric metric : metrics) cells.emplace_back(label_of(metric));
  return cells;
}

std::string score_text(double value, Sign sign) {
  if (std::isnan(value)) return "n/a";
  return sign == Sign::kAlways ? fmt::format("{:+.2f}", value) : fmt::format("{:.2f}", value);
}

Cells score_cells(Cells cells, const Scores& scores, const std::vector<Metric>& metrics,
                  Sign sign) {
  for (const Metric metric : metrics) cells.push_back(score_text(scores[metric], sign));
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

void drop_column(ScoreTable& table, std::size_t column) {
  for (Cells& row : table.rows) row.erase(row.begin() + static_cast<Index>(column));
  if (column < table.name_columns) --table.name_columns;
}

std::string tracks_text(const OverallScores& row) {
  if (row.failures == 0) return std::to_string(row.tracks);
  return fmt::format("{} of {}", row.tracks - row.failures, row.tracks);
}

/// Undefined where a stem's score is so through the system's own failure.
Scores mean_of_rows(const std::vector<OverallScores>& rows, const auto& scores_of) {
  std::vector<Scores> all;
  std::ranges::transform(rows, std::back_inserter(all), scores_of);
  Scores mean = mean_scores(all);
  for (const OverallScores& row : rows) {
    for (const auto& [name, metric] : kMetricNames) {
      if (row.failures > 0 && std::isnan(scores_of(row)[metric])) mean[metric] = kUndefined;
    }
  }
  return mean;
}

ScoreTable overall_table(const Study& study, std::string title, Sign sign, const auto& scores_of) {
  const std::vector<Metric>& metrics = study.first().metrics;
  ScoreTable table{
      std::move(title), {header_cells({"stem", "system", "estimate", "tracks"}, metrics)}, 3};
  std::vector<Cells> means;
  std::set<std::set<std::string>> stem_sets;
  bool is_renamed = false;
  bool has_failures = false;
  for (std::size_t place = 0; const std::vector<OverallScores>& rows : overall_scores(study)) {
    const SystemScores& system = study.systems[place++];
    std::set<std::string> stems;
    for (std::size_t stem = 0; const OverallScores& row : rows) {
      const std::string estimate =
          system.is_data_set ? row.name : system.tracks.front().summary.stems[stem++].estimate.name;
      is_renamed |= lower_case(estimate) != lower_case(row.name);
      has_failures |= row.failures > 0;
      stems.insert(common_name(row.name));
      table.rows.push_back(score_cells({row.name, system.name, estimate, tracks_text(row)},
                                       scores_of(row), metrics, sign));
    }
    if (rows.size() > 1) {
      means.push_back(score_cells({"(mean)", system.name, "", ""}, mean_of_rows(rows, scores_of),
                                  metrics, sign));
    }
    stem_sets.insert(stems);
  }
  if (has_failures && study.is_data_set()) table.title += "; a track without a score ranks last";
  if (study.is_of_several()) {
    std::ranges::stable_sort(std::span(table.rows).subspan(1), {},
                             [](const Cells& row) { return common_name(row.front()); });
  }
  // Means over different stems cannot be compared.
  if (stem_sets.size() == 1) std::ranges::move(means, std::back_inserter(table.rows));
  if (!study.is_data_set()) drop_column(table, 3);
  if (!is_renamed) drop_column(table, 2);
  if (!study.is_of_several()) drop_column(table, 1);
  return table;
}

std::string p_text(double p) { return p < 1e-4 ? "<0.0001" : fmt::format("{:.4f}", p); }

/// Of systems or of differences. It has only its header if no finding rests on two tracks.
ScoreTable finding_table(std::string title, const std::vector<Finding>& findings, Metric metric,
                         Sign sign) {
  ScoreTable table{std::move(title),
                   {{"stem", "system", "versus", "tracks", "median", "95% interval", "mean",
                     "95% interval", "p"}},
                   3};
  Index most_tracks = 0;
  for (const Finding& one : findings) {
    if (one.metric != metric) continue;
    most_tracks = std::max(most_tracks, one.tracks);
    Cells cells{one.stem, one.system, one.versus, std::to_string(one.tracks)};
    for (const auto& [value, low, high] : {one.averages.median, one.averages.mean}) {
      cells.push_back(score_text(value, sign));
      cells.push_back(std::isnan(low)
                          ? "n/a"
                          : fmt::format("[{}, {}]", score_text(low, sign), score_text(high, sign)));
    }
    cells.push_back(p_text(one.holm_p));
    table.rows.push_back(std::move(cells));
  }
  if (most_tracks < 2) table.rows.resize(1);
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

std::vector<ScoreTable> score_tables(const Study& study, const Findings& findings, Metric metric) {
  const bool is_set = study.is_data_set();
  std::vector tables{
      overall_table(study, method_of(study.first()) + (is_set ? ", median over tracks" : ""),
                    Sign::kIfNegative, [](const OverallScores& row) { return row.scores; })};
  if (study.has_baseline()) {
    tables.push_back(overall_table(
        study, is_set ? "Improvement, as the median of the tracks' differences" : "Improvement",
        Sign::kAlways,
        [](const OverallScores& row) { return row.improvement.value_or(Scores()); }));
  }
  const std::string what = fmt::format("{} (BSS-Eval {}, dB)", label_of(metric),
                                       name_of(kScoreVariantNames, study.first().variant));
  ScoreTable& systems =
      tables.emplace_back(finding_table(what + " over tracks, with bootstrap intervals",
                                        findings.systems, metric, Sign::kIfNegative));
  drop_column(systems, systems.rows.front().size() - 1);
  drop_column(systems, 2);
  tables.push_back(finding_table(
      "Paired differences in " + what + "; p is by the signed-rank test, Holm-corrected",
      findings.differences, metric, Sign::kAlways));
  std::erase_if(tables, [](const ScoreTable& table) { return table.rows.size() == 1; });
  return tables;
}

ScoreTable track_table(const Study& study) {
  const std::vector<Metric>& metrics = study.first().metrics;
  ScoreTable table{
      method_of(study.first()), {header_cells({"track", "stem", "system"}, metrics)}, 3};
  for (const SystemScores& system : study.systems) {
    for (const TrackScores& track : system.tracks) {
      for (const StemScores& stem : track.summary.stems) {
        table.rows.push_back(score_cells({track.name, stem.name, system.name}, stem.estimate.scores,
                                         metrics, Sign::kIfNegative));
      }
    }
  }
  std::ranges::stable_sort(std::span(table.rows).subspan(1), {},
                           [](const Cells& row) { return std::tie(row[0], row[1]); });
  if (!study.is_of_several()) drop_column(table, 2);
  return table;
}

}  // namespace stemfill
