#include "report/score_report.h"

#include <algorithm>
#include <cmath>

namespace stemfill::report {
namespace {

constexpr Index kMostCurvePoints = 400;

/// Adds a line that is broken where the score is undefined. Many windows are pooled by medians.
void add_curve(plot::LineChart& chart, const std::string& name, const EstimateScores& stem,
               Metric metric, const ScoreSummary& summary) {
  const Index count = std::ssize(summary.windows);
  const Index group = ceil_div(count, kMostCurvePoints);
  chart.series.push_back({name, {}, {}});
  for (Index first = 0; first < count; first += group) {
    const Index size = std::min(group, count - first);
    const double value = median_scores(std::span(stem.windows).subspan(first, size))[metric];
    const Interval middle = summary.windows[first + size / 2];
    if (std::isfinite(value)) {
      chart.series.back().x.push_back(static_cast<double>(middle.start + middle.end) /
                                      (2.0 * summary.shape.rate));
      chart.series.back().y.push_back(value);
    } else if (!chart.series.back().x.empty()) {
      chart.series.push_back({name, {}, {}});
    }
  }
}

plot::Figure window_curves(const StemScores& stem, const ScoreSummary& summary,
                           const std::string& baseline_label) {
  plot::Figure figure{
      fmt::format("Scores in windows of {:.3g} s",
                  static_cast<double>(summary.windows.front().size()) / summary.shape.rate)};
  for (const Metric metric : {Metric::kSdr, Metric::kSir, Metric::kSar}) {
    if (std::ranges::count(summary.metrics, metric) == 0) continue;
    plot::LineChart chart{{std::string(label_of(metric)), "Time (s)", "dB"}};
    add_curve(chart, "Estimate", stem.estimate, metric, summary);
    if (stem.baseline) add_curve(chart, baseline_label, *stem.baseline, metric, summary);
    figure.panels.emplace_back(std::move(chart));
  }
  figure.columns = figure.panels.size();
  figure.panel_width = kFigureWidth / static_cast<double>(figure.columns);
  return figure;
}

Section stem_section(const StemScores& stem, const ScoreSummary& summary, const ScoreInputs& inputs,
                     const ScoreOptions& options) {
  const auto as_scored = [&](const AudioSource* source, const EstimateScores& scores) {
    return Excerpt({source}, Interval{0, summary.shape.length}.shifted(
                                 options.lag == LagPolicy::kAlign ? scores.lag : 0));
  };
  AudioSources parts;
  for (const Index index : stem.references) parts.push_back(inputs.references[index]);
  const Excerpt reference(parts, {0, summary.shape.length});
  const std::string baseline_label = inputs.mixture != nullptr ? "Mixture" : "Baseline";

  Section section{stem.name, {{"Reference", reference}}};
  if (stem.baseline) {
    const AudioSource* source =
        inputs.mixture != nullptr ? inputs.mixture : inputs.baseline[stem.baseline->index];
    section.versions.push_back({baseline_label, as_scored(source, *stem.baseline)});
    section.before = 1;
    section.after = 2;
    if (inputs.mixture == nullptr) {
      section.holes = {"holes, where the baseline is 6 dB or more below the reference", reference};
    }
  }
  section.versions.push_back(
      {"Estimate", as_scored(inputs.estimates[stem.estimate.index], stem.estimate)});
  section.curves = window_curves(stem, summary, baseline_label);
  return section;
}

}  // namespace

Report track_report(const DataSetScores& results, const ScoreInputs& inputs,
                    const ScoreOptions& options) {
  const auto& [name, summary] = results.tracks.front();
  Report report{.title = "Scores of " + name.string(),
                .rate = summary.shape.rate,
                .tables = score_tables(results)};
  for (const StemScores& stem : summary.stems) {
    report.sections.push_back(stem_section(stem, summary, inputs, options));
  }
  return report;
}

Report data_set_report(const DataSetScores& results) {
  plot::LineChart chart{{"", "Track, in the order of the table", "SDR (dB)"}};
  std::map<std::string, plot::Series> by_stem;
  for (std::size_t track = 0; track < results.tracks.size(); ++track) {
    for (const StemScores& stem : results.tracks[track].summary.stems) {
      plot::Series& series = by_stem
                                 .try_emplace(lower_case(stem.name),
                                              plot::Series{stem.name, {}, {}, plot::Mark::kDots})
                                 .first->second;
      series.x.push_back(static_cast<double>(track + 1));
      series.y.push_back(stem.estimate.scores[Metric::kSdr]);
    }
  }
  for (auto& [name, series] : by_stem) chart.series.push_back(std::move(series));
  Report report{.title = fmt::format("Scores of {} tracks", results.tracks.size()),
                .tables = score_tables(results),
                .figures = {{"SDR by track", 1, {chart}, kFigureWidth}}};
  report.tables.push_back(track_table(results));
  return report;
}

}  // namespace stemfill::report
