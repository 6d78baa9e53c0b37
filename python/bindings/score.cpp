#include <nanobind/stl/string_view.h>

#include "arrays.h"
#include "keywords.h"
#include "score/options.h"

namespace stemfill::python {
namespace {

// One row of metrics for each.
nb::object table_of(std::span<const Scores> rows) {
  Eigen::ArrayXXd table(rows.size(), kMetricNames.size());
  for (Index row = 0; row < table.rows(); ++row) {
    for (Index column = 0; const auto& metric : kMetricNames) {
      table(row, column++) = rows[row][metric.value];
    }
  }
  return array_of(std::move(table));
}

nb::dict fields_of(const ScoreSummary& summary) {
  std::vector<Scores> scores;
  std::vector<Scores> improvements;
  nb::list names;
  nb::list estimates;
  nb::list windows;
  nb::list window_estimates;
  for (const StemScores& stem : summary.stems) {
    scores.push_back(stem.estimate.scores);
    improvements.push_back(stem.improvement());
    names.append(stem.name);
    estimates.append(stem.estimate.index);
    windows.append(table_of(stem.estimate.windows));
    window_estimates.append(stem.estimate.window_indices);
  }
  nb::list starts;
  for (const Interval& window : summary.windows) starts.append(window.start);

  nb::dict fields;
  fields["variant"] = name_of(kScoreVariantNames, summary.variant);
  fields["names"] = names;
  fields["estimates"] = estimates;
  fields["scores"] = table_of(scores);
  fields["improvement"] = table_of(improvements);
  fields["windows"] = windows;
  fields["window_estimates"] = window_estimates;
  fields["window_starts"] = starts;
  fields["notes"] = spelt(summary.notes);
  return fields;
}

nb::dict score_arrays(const Recordings& references, const Recordings& estimates,
                      const Recordings& baseline, const Recordings& mixture, int rate,
                      const nb::dict& arguments) {
  const Keywords keywords(arguments);
  auto options = keywords.options<ScoreOptions>();
  options.curves = keywords.is_set("curves");
  const std::array sources = {array_sources(references, rate), array_sources(estimates, rate),
                              array_sources(baseline, rate), array_sources(mixture, rate)};
  const ScoreInputs inputs{sources_of(sources[0]), sources_of(sources[1]), sources_of(sources[2]),
                           first_or_null(sources[3])};
  ScoreSummary summary;
  keywords.run([&](const Progress& progress) { summary = score(inputs, options, progress); });
  return fields_of(summary);
}

}  // namespace

void bind_score(nb::module_& module) { module.def("score", score_arrays); }

}  // namespace stemfill::python
