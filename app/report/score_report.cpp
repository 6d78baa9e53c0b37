#include "report/score_report.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace stemfill::report {
namespace {

constexpr Index kMostCurvePoints = 400;

/// Adds a line that is broken where the score is undefined. Many windows are pooled by medians.
void add_curve(plot::LineChart& chart, const std::string& name, const EstimateScores& stem,
               Metric metric, const ScoreSummary& summary) {
  const Index count = std::ssize(summary.windows);
  const Index group = ceil_div(count, kMostCurvePoints);
  chart.series.push_back({name});
  for (Index first = 0; first < count; first += group) {
    const Index size = std::min(group, count - first);
    const double value = median_scores(std::span(stem.windows).subspan(first, size))[metric];
    const Interval middle = summary.windows[first + size / 2];
    if (std::isfinite(value)) {
      chart.series.back().add(
          static_cast<double>(middle.start + middle.end) / (2.0 * summary.shape.rate), value);
    } else if (!chart.series.back().x.empty()) {
      chart.series.push_back({name});
    }
  }
}

/// One version of a stem other than its reference.
struct Contender {
  std::string label;
  AudioSources parts;
  const EstimateScores* scores;
};

plot::Figure window_curves(const std::vector<Contender>& contenders, const ScoreSummary& summary) {
  plot::Figure figure{
      fmt::format("Scores in windows of {:.3g} s",
                  static_cast<double>(summary.windows.front().size()) / summary.shape.rate)};
  for (const Metric metric : {Metric::kSdr, Metric::kSir, Metric::kSar}) {
    if (std::ranges::count(summary.metrics, metric) == 0) continue;
    plot::LineChart chart{{std::string(label_of(metric)), "Time (s)", "dB"}};
    for (const Contender& one : contenders)
      add_curve(chart, one.label, *one.scores, metric, summary);
    figure.panels.emplace_back(std::move(chart));
  }
  figure.columns = figure.panels.size();
  figure.panel_width = kFigureWidth / static_cast<double>(figure.columns);
  return figure;
}

AudioSources picked(const AudioSources& sources, const std::vector<Index>& places) {
  AudioSources parts;
  for (const Index place : places) parts.push_back(sources[place]);
  return parts;
}

/// The baseline, and each system that has an estimate of the same references as `stem`.
std::vector<Contender> contenders_for(const StemScores& stem, const Study& study,
                                      const std::vector<ScoreInputs>& inputs) {
  std::vector<Contender> contenders;
  if (const AudioSource* mixture = inputs.front().mixture; stem.baseline) {
    contenders.push_back({mixture != nullptr ? "Mixture" : "Baseline",
                          mixture != nullptr
                              ? AudioSources{mixture}
                              : picked(inputs.front().baseline, stem.baseline->parts),
                          &*stem.baseline});
  }
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    const SystemScores& system = study.systems[place];
    for (const StemScores& own : system.tracks.front().summary.stems) {
      if (own.references != stem.references) continue;
      contenders.push_back({study.is_of_several() ? system.name : "Estimate",
                            picked(inputs[place].estimates, own.estimate.parts), &own.estimate});
    }
  }
  return contenders;
}

Section stem_section(const StemScores& stem, const Study& study,
                     const std::vector<ScoreInputs>& inputs, const ScoreOptions& options) {
  const Interval all{0, study.first().shape.length};
  const Excerpt reference(picked(inputs.front().references, stem.references), all);

  Section section{stem.name, {{"Reference", reference}}};
  const std::vector<Contender> contenders = contenders_for(stem, study, inputs);
  for (const auto& [label, parts, scores] : contenders) {
    section.versions.push_back(
        {label, {parts, all.shifted(options.lag == LagPolicy::kAlign ? scores->lag : 0)}});
  }
  if (stem.baseline) {
    section.before = 1;
    section.after = 2;
    if (inputs.front().mixture == nullptr) {
      section.holes = {"audible holes, where the baseline is 3 dB or more below the reference",
                       reference};
    }
  }
  if (!study.is_of_several()) {
    if (stem.baseline && inputs.front().mixture != nullptr) {
      section.add_difference("Removed", section.before, section.after);
    } else if (stem.baseline) {
      section.add_difference("Added or removed", section.after, section.before);
    }
    section.add_difference("Error", section.after, 0);
  }
  section.curves = window_curves(contenders, study.first());
  return section;
}

plot::BoxChart box_chart(const ScoreSamples& samples, Metric metric) {
  plot::BoxChart chart{{std::string(label_of(metric)), "", "dB"}};
  for (const std::string& system : samples.systems)
    chart.series.push_back({system, {}, {}, plot::Mark::kBox});
  for (const ScoreSamples::Stem& stem : samples.stems) {
    for (std::size_t system = 0; system < stem.systems.size(); ++system) {
      plot::Series& series = chart.series[system];
      std::ranges::copy(defined_scores(stem.systems[system].ranked, metric),
                        std::back_inserter(series.y));
      series.x.resize(series.y.size(), static_cast<double>(chart.groups.size()));
    }
    chart.groups.push_back(stem.name);
  }
  return chart;
}

}  // namespace

Report track_report(const Study& study, std::vector<ScoreTable> tables,
                    const std::vector<ScoreInputs>& inputs, const ScoreOptions& options) {
  Report report{.title = "Scores of " + study.systems.front().tracks.front().name.string(),
                .rate = study.first().shape.rate,
                .tables = std::move(tables)};
  std::set<std::vector<Index>> shown;
  for (const SystemScores& system : std::span(study.systems).first(inputs.size())) {
    for (const StemScores& stem : system.tracks.front().summary.stems) {
      if (!shown.insert(stem.references).second) continue;
      report.sections.push_back(stem_section(stem, study, inputs, options));
    }
  }
  return report;
}

Report data_set_report(const Study& study, std::vector<ScoreTable> tables, Metric metric) {
  std::set<Path> tracks;
  for (const SystemScores& system : study.systems) {
    for (const TrackScores& track : system.tracks) tracks.insert(track.name);
  }
  const ScoreSamples samples(study);
  plot::Figure figure{
      "Scores over the tracks: the median, the middle half, and whiskers to 1.5 times that range",
      1,
      {box_chart(samples, metric)},
      kFigureWidth};
  for (const Metric other : {Metric::kSdr, Metric::kSir, Metric::kSar}) {
    if (other == metric || std::ranges::count(study.first().metrics, other) == 0) continue;
    plot::BoxChart chart = box_chart(samples, other);
    if (other == Metric::kSar && study.has_baseline() && study.baseline_name == "mixture") {
      // It has no artifacts, and its huge SAR would flatten the other boxes.
      chart.series.front().y.clear();
      chart.labels.title += ", without the mixture";
    }
    figure.panels.emplace_back(std::move(chart));
  }
  return {.title = fmt::format("Scores of {} tracks", tracks.size()),
          .tables = std::move(tables),
          .figures = {figure},
          .folded_tables = {track_table(study)}};
}

}  // namespace stemfill::report
